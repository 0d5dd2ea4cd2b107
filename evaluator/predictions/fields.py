"""The names that people give to a column or a key."""

import re
from collections.abc import Iterable, Mapping, Sequence

Synonyms = Mapping[str, Sequence[str]]
"""By field, its names in lower case and without separators. The best comes first."""

IMAGE_NAME = ("filename", "imagename", "imagepath", "imagefile", "filepath", "file", "path", "image", "img")
IMAGE_ID = ("imageid", "imgid")
CLASS_NAME = ("classname", "categoryname", "labelname", "class", "category", "label", "type", "name")
CLASS_ID = ("categoryid", "classid", "labelid", "cls", "classindex")
SCORE = ("score", "confidence", "conf", "probability", "prob", "scores", "confidencescore")


def folded(heading: str) -> str:
    """Drops letter case, separators and a unit in brackets."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", heading[:100]).casefold()


def match_fields(headings: Iterable[str], synonyms: Synonyms) -> dict[str, str]:
    """For each field that is there, the heading that stands for it."""
    present: dict[str, str] = {}
    for heading in headings:
        present.setdefault(folded(heading), heading)
    return {
        field: present[best]
        for field, names in synonyms.items()
        if (best := next((name for name in names if name in present), None))
    }
