"""Small TORSO-21 splits for the commands that curate them."""

import yaml

from tests.support.command import torsobench
from tests.support.labels import write_labels

CLASSES = ("ball", "goalpost", "robot", "L-Intersection", "T-Intersection", "X-Intersection")


def label(kind, *points, **further):
    vector = [list(point) for point in points]
    return {"type": kind, "in_image": True, "vector": vector, "blurred": False, "concealed": False} | further


def entry(*annotations, **fields):
    present = {annotation.get("type") for annotation in annotations}
    absent = [{"type": kind, "in_image": False} for kind in CLASSES if kind not in present]
    return {"width": 160, "height": 120, "annotations": [*annotations, *absent]} | fields


def unlabelled(**fields):
    return {"width": 160, "height": 120} | fields


def write_split(folder, entries):
    """With a plain image for each entry. Entries without an id get one."""
    numbered = {name: {"id": 7000 + at} | own for at, (name, own) in enumerate(entries.items())}
    write_labels(folder, numbered, with_images=True)
    return folder


def entries_in(path):
    file = path / "annotations.yaml" if path.is_dir() else path
    return yaml.load(file.read_bytes(), yaml.CSafeLoader)["images"]


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def split(*arguments, exit_code=0):
    result = torsobench("split", *arguments)
    assert result.exit_code == exit_code, result.output
    return result.output


def refusal(*arguments):
    return split(*arguments, exit_code=2)
