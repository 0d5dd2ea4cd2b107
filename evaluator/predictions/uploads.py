"""From an upload of objects in images to a draft, and the team's own list of classes."""

from collections.abc import Callable, Sequence

import numpy as np

from evaluator.predictions.class_files import is_class_file, read_class_files
from evaluator.predictions.class_names import ClassList, parse_class_option
from evaluator.predictions.draft import Draft
from evaluator.predictions.image_names import IMAGE_SUFFIXES
from evaluator.predictions.unpacking import Member, unpack
from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload

_NEVER_PREDICTIONS = IMAGE_SUFFIXES | {".avi", ".cache", ".md", ".mp4", ".pt", ".py", ".weights"}


def read_upload(
    upload: Upload,
    catalogue: Catalogue,
    read_draft: Callable[[Sequence[Member], str, Catalogue], tuple[Draft, list[str]]],
) -> tuple[Draft, ClassList | None, list[str]]:
    listed = parse_class_option(upload.classes, catalogue.classes)
    class_files: list[Member] = []
    members: list[Member] = []
    for member in unpack(upload, _NEVER_PREDICTIONS):
        is_beside = member.name != upload.name
        (class_files if is_beside and is_class_file(member) else members).append(member)
    # Arithmetic may meet infinities before the validation refuses them.
    with np.errstate(invalid="ignore", over="ignore"):
        draft, notices = read_draft(members, upload.name, catalogue)
    members.clear()
    return draft, listed or read_class_files(class_files), notices
