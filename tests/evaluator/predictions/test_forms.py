"""Every form, however it is packed and saved, gives the same detections."""

import gzip
import io
import json
import tarfile

import numpy as np
import pytest

from evaluator.errors import Refused
from evaluator.predictions import json_records, text_rows
from evaluator.splits.torso_geometry import outline_of
from evaluator.tracks.detection.reading import read_detections
from evaluator.tracks.protocol import Upload
from tests.support import prediction_files as files
from tests.support.prediction_files import CLASS_NAMES, NAMES, assert_same, read, zipped

SAMPLE = files.sample_detections()
RESULTS = files.coco_results(SAMPLE)
TABLE = files.table(SAMPLE)
LITTER = {"__MACOSX/._a.json": "[", "run/.DS_Store": "x", "run/Thumbs.db": "x", "run/a.jpg": "x", "run/": ""}


def table_of(header, cells):
    return "\n".join([header, *(",".join(map(str, cells(r, k, *box, s))) for r, k, box, s in SAMPLE)])


DOCUMENTS = {
    "results": json.dumps(RESULTS),
    "indented": json.dumps(RESULTS, indent=2),
    "trailing comma": json.dumps(RESULTS)[:-1] + ",\n]\n",
    "json lines": "".join(json.dumps(result) + "\n" for result in RESULTS),
    "stems": json.dumps(files.coco_results(SAMPLE, files.stem)),
    "ids as text": json.dumps(files.coco_results(SAMPLE, lambda row: str(files.IDS[row]))),
    "floats for ids": json.dumps([r | {"category_id": float(r["category_id"]), "id": 1} for r in RESULTS]),
    "extra keys later": json.dumps(
        [*RESULTS[:30], *(r | {"x": [{}, {}], "y": "}, {"} for r in RESULTS[30:])]
    ),
    "own keys": json.dumps(RESULTS).replace("score", "Confidence").replace("image_id", "imageId"),
    "names win": json.dumps(
        [
            {"image_id": 1, "file_name": NAMES[r], "category_id": 0, "category_name": CLASS_NAMES[k].upper()}
            | {"bbox": box, "score": str(score)}
            for r, k, box, score in SAMPLE
        ]
    ),
    "document": json.dumps(files.coco_document(SAMPLE)),
    "darknet": files.darknet_json(SAMPLE),
    "darknet on windows": files.darknet_json(SAMPLE, "C:\\new\\data\\test\\"),
    "yaml": files.torso_yaml(SAMPLE),
    "torso json": json.dumps(files.torso_document(SAMPLE)),
    "csv": TABLE,
    "tsv": files.table(SAMPLE, "\t", "File Name,Label,X (px),Y (px),W,H,Conf"),
    "spaced csv": files.table(SAMPLE, ", "),
    "titled csv": "Image and class list\n\n" + TABLE.replace("\n", "\n,,,,,,\n\n") + TABLE.split()[0],
    "csv with an image alone": TABLE + "pitch-a.png,,,,,,\n",
    "german csv": "sep=;\n"
    + "\n".join(
        ";".join([*row[:2], *(c.replace(".", ",") for c in row[2:])])
        for row in [x.split(",") for x in TABLE.splitlines()]
    ),
    "corner csv": table_of(
        ",filename,width,height,class,name,xmin,ymin,xmax,ymax,confidence",
        lambda r, k, x, y, w, h, s: (9, NAMES[r], 640, 480, k, CLASS_NAMES[k], x, y, x + w, y + h, s),
    ),
    "centre csv": table_of(
        "image_id,category_id,cx,cy,w,h,score",
        lambda r, k, x, y, w, h, s: (files.IDS[r], k + 1.0, x + w / 2, y + h / 2, w, h, s),
    ),
}


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in members.items():
            info = tarfile.TarInfo(path)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


SAVINGS = {
    "plain": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped({"run/out": text} | LITTER),
    "gzip in zip": lambda text: zipped({"run\\out.gz": gzip.compress(text.encode())}),
    "tar.gz": lambda text: gzip.compress(tarred({"./run/out": text.encode(), "./._out": b"["})),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", DOCUMENTS)
def test_documents(tmp_path, form, saving):
    found = read(tmp_path, SAVINGS[saving](DOCUMENTS[form]))
    assert_same(found, SAMPLE)
    assert found.notices == ()
    assert found.boxes.flags.c_contiguous
    assert found.image_rows.dtype == found.class_rows.dtype == np.int32


@pytest.mark.parametrize("size", [1, 70, 333])
@pytest.mark.parametrize("form", DOCUMENTS)
def test_wherever_a_piece_ends(tmp_path, monkeypatch, form, size):
    monkeypatch.setattr(json_records, "PIECE_BYTES", size)
    monkeypatch.setattr(text_rows, "BLOCK_BYTES", size)
    assert_same(read(tmp_path, DOCUMENTS[form]), SAMPLE)


REVERSED = CLASS_NAMES[::-1]
OWN_ORDER = files.yolo_files(SAMPLE, number=lambda kind: 5 - kind)
FILE_SETS = {
    "yolo": files.yolo_files(SAMPLE),
    "yolo with names": files.yolo_files(SAMPLE, number=CLASS_NAMES.__getitem__),
    "yolo from windows": {
        path.replace(":", "_").upper(): text.replace("\n", "\r\n").replace(".", ",")
        for path, text in files.yolo_files(SAMPLE).items()
    },
    "classes.txt": OWN_ORDER | {"labels/classes.txt": "\r\n".join(REVERSED)},
    "obj.names": OWN_ORDER | {"obj.names": "\n".join(REVERSED) + "\n\n"},
    "data.yaml list": OWN_ORDER | {"data.yaml": f"nc: 6\nnames: {REVERSED}"},
    "data.yaml map": OWN_ORDER | {"data.yaml": f"names: {dict(enumerate(REVERSED))}"},
    "darknet valid": files.darknet_valid_files(SAMPLE),
    "own prefix": files.darknet_valid_files(SAMPLE, prefix="run3_"),
    "cut names": files.darknet_valid_files(SAMPLE, lambda row: NAMES[row].partition(".")[0]),
    "numeric names": files.darknet_valid_files(SAMPLE, files.IDS.__getitem__, prefix=""),
}


@pytest.mark.parametrize("form", FILE_SETS)
def test_file_sets_in_a_zip_and_a_folder(tmp_path, form):
    assert_same(read(tmp_path, zipped(FILE_SETS[form] | LITTER)), SAMPLE, in_order=False)
    for path, text in (FILE_SETS[form] | {".DS_Store": "["}).items():
        (tmp_path / "run" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "run" / path).write_text(text)
    found = read_detections(Upload(tmp_path / "run", "run"), files.catalogue_of())
    assert_same(found, SAMPLE, in_order=False)
    assert found.notices == ()


def test_a_stray_file_is_mentioned(tmp_path):
    found = read(tmp_path, zipped({"a.json": DOCUMENTS["results"], "args.yaml": "conf: 0.1", "x.json": "{}"}))
    assert_same(found, SAMPLE)
    assert found.notices == ("These files were not read: args.yaml, x.json.",)


@pytest.mark.parametrize(
    "content", ["[]", " [\n]\n", "image,class,x,y,w,h", '{"annotations": []}', zipped({"pitch-a.txt": ""})]
)
def test_nothing_detected_is_valid(tmp_path, content):
    found = read(tmp_path, content)
    assert (len(found), found.boxes.shape) == (0, (0, 4))
    assert found.notices == ("The file holds no detections.",)


POST = [[10, 20], [14, 20], [16, 90], [9, 91]]


@pytest.mark.parametrize(
    "content",
    [
        [
            {"image_id": "pitch-a", "category_id": 4, "point": [100, 50], "score": 0.5},
            {"image_id": "pitch-a", "category_id": 2, "polygon": POST, "bbox": [1, 1, 5, 5], "score": 0.5},
        ],
        [
            {"image_id": "pitch-a", "category_id": 4, "point": [100, 50]},
            {"image_id": "pitch-a", "category_id": 2, "polygon": np.ravel(POST).tolist()},
        ],
        "images:\n pitch-a.png:\n  annotations:\n  - {type: L-Intersection,"
        " vector: [[100, 50]], Score: 1e-1}\n"
        f"  - {{type: goalpost, vector: {POST}, score: 1}}",
    ],
)
def test_points_and_polygons_are_treated_as_labels_are(tmp_path, content):
    found = read(tmp_path, content)
    assert found.boxes.tolist() == [[84, 38, 32, 24], [9, 20, 7, 71]]
    assert found.is_point.tolist() == [True, False]
    assert found.polygon_rows.tolist() == [-1, 0]
    assert found.polygons.tolist() == [POST]


def test_shapes_equal_those_of_labels_to_the_last_bit(tmp_path):
    random = np.random.default_rng(0)
    shapes = [
        (name, (random.random((size, 2)) * 400).tolist())
        for name, size in [("X-Intersection", 1), ("goalpost", 4), ("ball", 2)] * 30
    ]
    labels = [{"type": name, "vector": vector} for name, vector in shapes]
    found = read(tmp_path, {"images": {NAMES[2]: {"annotations": labels}}})
    assert found.boxes.tolist() == [list(outline_of(*shape, *files.SIZES[2]).box) for shape in shapes]


def test_a_row_without_a_size_is_a_point(tmp_path):
    found = read(tmp_path, "image,class,x,y,w,h\npitch-a,l_intersection,100,50,,")
    assert (found.boxes.tolist(), found.is_point.tolist()) == ([[84, 38, 32, 24]], [True])


@pytest.mark.parametrize("form", ["results", "document", "darknet"])
def test_json_that_breaks_off_anywhere_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(json_records, "PIECE_BYTES", 500)
    for end in range(1, len(DOCUMENTS[form]), 37):
        with pytest.raises(Refused, match="cut off"):
            read(tmp_path, DOCUMENTS[form][:end])


@pytest.mark.parametrize("packed", [zipped({"a": TABLE}), gzip.compress(TABLE.encode())], ids=["zip", "gzip"])
def test_an_archive_that_breaks_off_is_refused(tmp_path, packed):
    for end in range(4, len(packed), 13):
        with pytest.raises(Refused, match="cut off"):
            read(tmp_path, packed[:end])


def test_a_tar_that_breaks_off_between_files_is_refused(tmp_path):
    packed = tarred({"pitch-a.txt": b"0 .5 .5 .1 .1", "pitch-d.txt": b"0 .5 .5 .1 .1"})
    assert len(read(tmp_path, packed)) == 2
    with pytest.raises(Refused, match="cut off"):
        read(tmp_path, packed[:1024])


def test_damaged_files_end_in_a_result_or_a_refusal(tmp_path):
    random = np.random.default_rng(0)
    sound = [text.encode() for text in DOCUMENTS.values()]
    sound += [zipped(members) for members in FILE_SETS.values()] + [tarred({"a": TABLE.encode()})[:4096]]
    refusals = 0
    for content in sound * 25:
        damaged = bytearray(content)
        for position in random.integers(len(damaged), size=2):
            damaged[position] = random.choice([*b'\0\n\r "[]{},:-.\\e09\xff', random.integers(256)])
        try:
            assert np.isfinite(read(tmp_path, bytes(damaged)).boxes).all()
        except Refused as refusal:
            refusals += 1
            assert str(refusal).startswith("sent") and str(refusal).isprintable()
    assert refusals > 10 * len(sound)
