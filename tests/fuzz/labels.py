"""Labels of each form. The first line names the form, and the file follows."""

import io
import json

import numpy as np
import yaml

from curation.checking.whole import check_split
from curation.converting.coco import to_coco
from curation.converting.forms import read_any
from curation.converting.to_cvat import to_cvat
from curation.torso_file import TorsoFile
from evaluator.tracks import get_track
from tests.fuzz.scores import check_scores
from tests.fuzz.target import Target
from tests.support import class_folders, pose_cases

_TORSO = """images:
  a.png:
    id: 7
    width: 160
    height: 120
    metadata: {Location: Hall, natural_light: false}
    annotations:
    - {type: ball, in_image: true, blurred: true, vector: [[5, 5], [50, 50]]}
    - {type: goalpost, in_image: true, vector: [[1, 1], [9, 1], [9, 90], [1, 90]]}
    - {type: field edge, in_image: true, vector: [[0, 30], [159, 40]]}
  b.jpg:
    id: 8
    width: 64
    height: 48
    annotations:
    - {type: L-Intersection, in_image: true, concealed: false, vector: [[20, 30]]}
    - {type: robot, in_image: false}
"""
_FILES = {
    b"torso": "annotations.yaml",
    b"coco": "annotations.json",
    b"cvat": "annotations.xml",
    b"keypoints": "keypoints.json",
    b"clip": "clips/falling/a.json",
    b"array": "clips/falling/a.npy",
}


def _seeds(folder):
    torso = TorsoFile.of(folder / "annotations.yaml", yaml.safe_load(_TORSO))
    poses = pose_cases.document([pose_cases.label(1, np.arange(12).reshape(6, 2), area=900, iscrowd=0)])
    clip, array = class_folders.skeletons(frames=2), io.BytesIO()
    np.save(array, clip)
    documents = {
        b"coco": to_coco(torso),
        b"keypoints": poses,
        b"clip": {"metadata": {"robot": 3}, "skeletons": clip.tolist()},
    }
    files = {b"torso": _TORSO.encode(), b"cvat": to_cvat(torso), b"array": array.getvalue()}
    files |= {form: json.dumps(document).encode() for form, document in documents.items()}
    return [form + b"\n" + content for form, content in files.items()]


def _score_nothing(track_name, path):
    track = get_track(track_name)
    check_scores(track.read_split(path).split, track.no_predictions())


def target(folder):
    clips = class_folders.write_clips(folder / "clips", count=1)

    def read(data):
        form, _, content = data.partition(b"\n")
        file = folder / _FILES.get(form, _FILES[b"torso"])
        file.write_bytes(content)
        try:
            if clips in file.parents:
                _score_nothing("action", clips)
                return
            if form != b"cvat":
                check_split(file, 0.3, lambda: None)
                _score_nothing("pose" if form == b"keypoints" else "detection", file)
            if form != b"keypoints":
                labels = read_any(file)
                to_coco(labels)
                to_cvat(labels)
        finally:
            file.unlink()

    return Target(_seeds(folder), read, ["evaluator/splits/*.py", "curation/converting/*.py"])
