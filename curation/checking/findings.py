"""What a check can find."""

import re
from typing import Literal, NamedTuple

from evaluator.errors import Refused

ERRORS = {
    "refused": "Entries that the scorer refuses",
    "not-labelled": "Images that are not labelled yet",
    "duplicate": "Labels that stand twice",
    "contradiction": "Labels that contradict each other",
    "outside": "Labels outside their image",
    "no-size": "Labels without a size",
    "field-edge": "Field edges and obstacles that cannot be read",
    "missing-image": "Missing images",
    "unreadable-image": "Unreadable images",
    "wrong-size": "Images of the wrong size",
    "missing-mask": "Missing masks",
    "bad-mask": "Masks that are unreadable or do not fit",
}
"""They make scores wrong or impossible."""
WARNINGS = {
    "near-duplicate": "Labels that nearly coincide",
    "partly-outside": "Labels that pass the border",
    "crossed": "Polygons that cross themselves",
    "skipped": "Labels that the scorer skips",
    "unmentioned": "Classes that may have been forgotten",
    "no-images": "No images",
    "turned-image": "Images that viewers turn",
    "unlisted-image": "Image files without an entry",
    "proposed-mask": "Masks that nobody has corrected",
    "empty-clip": "Clips without a usable skeleton",
    "rare-class": "Classes too rare for a trustworthy score",
}


class Finding(NamedTuple):
    kind: str
    image: str | None
    cause: str
    mend: str

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "error" if self.kind in ERRORS else "warning"

    @classmethod
    def of(cls, kind: str, image: str | None, refusal: Refused, place: str = "") -> "Finding":
        """A refusal's first sentence is its cause."""
        cause, *mend = re.split(r"(?<=\.) (?=[A-Z])", place + str(refusal), maxsplit=1)
        return cls(kind, image, cause, "".join(mend))
