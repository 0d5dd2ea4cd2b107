"""Every conversion goes by way of TORSO-21's form, which can hold the most."""

import json
import shutil
from pathlib import Path

import msgspec

from curation.converting.coco import from_coco, to_coco
from curation.converting.from_cvat import from_cvat
from curation.converting.to_cvat import label_list, to_cvat
from curation.converting.yolo import write_yolo
from curation.saving import new_file, new_folder, place_in
from curation.torso_file import TorsoFile
from curation.yaml_writing import as_yaml
from evaluator.errors import Refused
from evaluator.splits.label_files import labels_bytes, parse_labels
from evaluator.splits.torso import is_unlabelled

_SUFFIXES = {"torso": ".yaml", "coco": ".json", "cvat": ".xml"}
_FORMS = {suffix: form for form, suffix in _SUFFIXES.items()} | {".yml": "torso"}


def read_any(path: Path) -> TorsoFile:
    if (path / "annotations.xml").is_file() and not (path / "annotations.yaml").is_file():
        path /= "annotations.xml"
    if path.suffix.lower() in (".xml", ".zip") and path.is_file():
        return TorsoFile(path, {"images": from_cvat(path)})
    file, data = labels_bytes(path)
    document = parse_labels(data, str(file))
    match document:
        case {"images": list()}:
            try:
                return TorsoFile(file, {"images": from_coco(document)})
            except Refused as refusal:
                raise Refused(f"{file}: {refusal}") from None
        case {"images": dict()}:
            return TorsoFile.of(file, document)
    raise Refused(f"{file} has no `images` at the top. Give labels in the form of TORSO-21, COCO or CVAT.")


def convert(labels: TorsoFile, output: Path, form: str | None) -> list[str]:
    """Writes a labels file, or a folder with the images too. Returns what the user should know."""
    implied = _FORMS.get(output.suffix.lower())
    if not (form := form or implied):
        raise Refused(f"{output} does not tell the form. Add --to torso, coco, yolo or cvat.")
    if implied and implied != form:
        raise Refused(f"{output} is no name for {form} labels. Give a folder, or the fitting suffix.")
    waiting = sum(map(is_unlabelled, labels.entries.values()))
    is_for_training = form in ("coco", "yolo")
    located = labels.labelled() if is_for_training else labels.located()
    notices = []
    if waiting:
        fate = "were left out" if is_for_training else "are marked so"
        notices.append(f"Images that are not labelled yet {fate}: {waiting:,}.")
    if implied:
        new_file(output, _encoded(labels, form))
        return notices
    files = located.image_files()
    with new_folder(output) as folder:
        if form == "yolo":
            write_yolo(located, folder, output.resolve())
        else:
            _write_split(labels, form, folder, dict(zip(located.split.images.names, files, strict=True)))
    if missing := files.count(None):
        notices.append(f"Images without a file beside {labels.path.name}, and so not copied: {missing:,}.")
    return notices


def _encoded(labels: TorsoFile, form: str) -> bytes:
    if form == "torso":
        return as_yaml(labels.document)
    return msgspec.json.encode(to_coco(labels)) if form == "coco" else to_cvat(labels)


def _write_split(labels: TorsoFile, form: str, folder: Path, files: dict[str, Path | None]) -> None:
    (folder / f"annotations{_SUFFIXES[form]}").write_bytes(_encoded(labels, form))
    if form == "cvat":
        (folder / "cvat-labels.json").write_text(json.dumps(label_list(labels), indent=2))
    for name, file in files.items():
        if file:
            shutil.copyfile(file, place_in(folder / "images", name))
    if (masks := labels.path.parent / "segmentations").is_dir():
        shutil.copytree(masks, folder / masks.name, copy_function=shutil.copyfile)
