"""From an upload to validated masks. Each PNG is decoded here, once."""

import re
from collections.abc import Sequence

from evaluator.errors import Refused
from evaluator.predictions.class_names import ClassList, find_classes, parse_class_option
from evaluator.predictions.forms import as_utf8, some_paths, text_above_json
from evaluator.predictions.image_names import IMAGE_SUFFIXES, WITHDRAWN, find_images, names_an_image
from evaluator.predictions.limits import MAX_UNPACKED_BYTES
from evaluator.predictions.unpacking import Entry, Member, check_room, opened
from evaluator.splits.split import Catalogue, ObjectClass
from evaluator.text import printable
from evaluator.tracks.protocol import Upload
from evaluator.tracks.segmentation.coco_masks import read_coco_masks
from evaluator.tracks.segmentation.conventions import OwnValues
from evaluator.tracks.segmentation.masks import Masks
from evaluator.tracks.segmentation.png import SIGNATURE
from evaluator.tracks.segmentation.png_sets import MaskFile, read_pngs
from evaluator.tracks.segmentation.values import BACKGROUND, CLASSES, VALUE_OF_ROW, class_or_left_out

_FORMS = "Send a zip with a PNG for each image, named as the image is, or COCO results with run-length masks."


def read_masks(upload: Upload, catalogue: Catalogue) -> Masks:
    listed = _class_list(upload.classes)
    with opened(upload) as content:
        if not isinstance(content, bytes):
            masks = _read_archive(content, upload.name, catalogue, listed)
        elif content.startswith(SIGNATURE):
            file = Entry(upload.name, len(content), lambda: content)
            masks = _read_files([file], upload.name, catalogue, listed)
        else:
            masks = _read_json(content, upload.name, catalogue, listed)
    if missing := len(catalogue.images) - len(masks):
        masks.notices.append(
            f"Images without a mask count as all background: {missing:,} of {len(catalogue.images):,}."
        )
    return masks


def _class_list(text: str | None) -> ClassList | None:
    listed = parse_class_option(text, (*CLASSES, ObjectClass(0, "background")))
    return listed and listed._replace(
        names={key: str(class_or_left_out(name)) for key, name in listed.names.items()}
    )


def _read_archive(
    entries: Sequence[Entry], name: str, catalogue: Catalogue, listed: ClassList | None
) -> Masks:
    pngs = [entry for entry in entries if entry.suffix == ".png"]
    documents = [entry for entry in entries if entry.suffix == ".json"]
    pictures = [entry for entry in entries if entry.suffix in IMAGE_SUFFIXES]
    if pngs:
        used, masks = pngs, _read_files(pngs, name, catalogue, listed)
    elif len(documents) == 1:
        used, [(path, size, read)] = documents, documents
        check_room(MAX_UNPACKED_BYTES - size, name)
        masks = _read_json(read(), f"{name}: {printable(path)}", catalogue, listed)
    else:
        found = f", only {some_paths(pictures or entries)}" if entries else ""
        raise Refused(f"{name} holds neither PNG files nor one JSON file{found}. {_FORMS}")
    if unread := [entry for entry in entries if entry.suffix != used[0].suffix]:
        masks.notices.append(f"These files were not read: {some_paths(unread)}.")
    return masks


def _read_json(data: bytes, name: str, catalogue: Catalogue, listed: ClassList | None) -> Masks:
    text = as_utf8(Member(name, name, data)).data
    if not text[:4096].lstrip().startswith((b"[", b"{")):
        cause = "in no form that we know" if text else "empty"
        raise text_above_json(text, name) or Refused(f"{name} is {cause}. {_FORMS}")
    return read_coco_masks(text, name, catalogue, listed)


def _read_files(entries: Sequence[Entry], name: str, catalogue: Catalogue, listed: ClassList | None) -> Masks:
    found = find_images(_image_names([entry.path for entry in entries], catalogue), catalogue, name)
    files: dict[int, MaskFile] = {}
    for row, (path, size, read) in zip(found.rows.tolist(), entries, strict=True):
        file = MaskFile(row, name if path == name else f"{name}: {printable(path)}", size, read)
        if row != WITHDRAWN and files.setdefault(row, file) is not file:
            other = files[row].name.removeprefix(f"{name}: ")
            raise Refused(f"{file.name} is for the same image as {other}. Send one mask for each image.")
    masks = read_pngs(list(files.values()), catalogue.images, listed and _own_values(listed, name))
    masks.notices += found.notices
    return masks


def _image_names(paths: list[str], catalogue: Catalogue) -> list[str]:
    """Unless all are images' names, they may be ids, or have the ending of simulation's masks."""
    if all(names_an_image(path, catalogue) for path in paths):
        return paths
    return [re.sub(r"(?i)(_seg)?\.png$", "", path) for path in paths]


def _own_values(listed: ClassList, name: str) -> OwnValues:
    numbers = [number for number in listed.names if isinstance(number, int) and number < 256]
    rows = find_classes(numbers, CLASSES, listed, name, from_zero=True).rows.tolist()
    own = {number: VALUE_OF_ROW[row] for number, row in zip(numbers, rows, strict=True)}
    if len(own) < len(listed.names) or not (listed.explicit or BACKGROUND in own.values()):
        raise Refused(
            f"{name}: for PNG files, --classes (the form's field `classes`) says what each value "
            "from 0 to 255 stands for, as in background,field,lines or 100=lines,200=field."
        )
    return own
