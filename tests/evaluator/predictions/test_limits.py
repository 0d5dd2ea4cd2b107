"""The real limits, each passed by an input that is cheap to make."""

import gzip
import struct
import tracemalloc
import zipfile

import pytest

from evaluator.byte_sizes import MEGABYTE
from evaluator.errors import Refused
from evaluator.predictions.limits import MAX_DETECTIONS, MAX_FILES, MAX_UNPACKED_BYTES
from evaluator.tracks.detection.reading import read_detections
from evaluator.tracks.protocol import Upload
from tests.support.prediction_files import catalogue_of, read, zipped

ENTRY = b'{"image_id":70001,"category_id":1,"bbox":[1,2,3,4],"score":1}'


def peak_megabytes_of_refusal(folder, content, message):
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match=message):
            read(folder, content)
        return tracemalloc.get_traced_memory()[1] / MEGABYTE
    finally:
        tracemalloc.stop()


def claiming(packed, size):
    at = packed.index(b"PK\x01\x02") + 24
    return packed[:at] + struct.pack("<I", size) + packed[at + 4 :]


def test_a_plain_file_over_the_limit(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_UNPACKED_BYTES + 1)
    for path in (tmp_path / "big", tmp_path):
        with pytest.raises(Refused, match="256 MB"):
            read_detections(Upload(path, "sent"), catalogue_of())


def test_a_gzip_bomb(tmp_path):
    bomb = gzip.compress(b" " * MEGABYTE) * 4000
    assert peak_megabytes_of_refusal(tmp_path, bomb, "256 MB") < 350


def test_a_zip_that_claims_too_much(tmp_path):
    assert peak_megabytes_of_refusal(tmp_path, claiming(zipped({"a": "[]"}), 2**31), "256 MB") < 5


def test_a_zip_that_claims_too_little(tmp_path):
    liar = claiming(zipped({"a": b"[]" + b" " * 20 * MEGABYTE}), 2)
    assert peak_megabytes_of_refusal(tmp_path, liar, "damaged") < 5


def test_too_many_files_are_refused_before_they_are_listed(tmp_path):
    packed = zipped({"a": ""})
    start, end = packed.index(b"PK\x01\x02"), packed.index(b"PK\x05\x06")
    many = packed[:start] + packed[start:end] * (MAX_FILES + 1) + packed[end:]
    assert peak_megabytes_of_refusal(tmp_path, many, "100,000 files") < 5


def test_compression_without_a_bound_is_refused(tmp_path):
    with pytest.raises(Refused, match="Deflate"):
        read(tmp_path, zipped({"a": "[]"}, zipfile.ZIP_BZIP2))


def test_nothing_is_unpacked_to_a_path_that_the_archive_names(tmp_path):
    (tmp_path / "inner").mkdir()
    packed = zipped({f"{tmp_path}/pitch-a.txt": "0 .5 .5 .1 .1", "../pitch-d.txt": "0 .5 .5 .1 .1"})
    assert len(read(tmp_path / "inner", packed)) == 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["inner", "stored-by-hash"]


@pytest.mark.parametrize(
    ("start", "repeated", "times", "message"),
    [
        (b'[{"a":', b"[", MEGABYTE, "nested too deeply"),
        (b'{"annotations":', b"[", MEGABYTE, "nested too deeply"),
        (b"[", b"{},", 10 * MEGABYTE, "no image_id"),
        (b'[{"a":"', b"x", 5 * MEGABYTE, "longer than the limit"),
        (b"image,class,x,y,w,h\n", b",", 5 * MEGABYTE, "a line is over the limit"),
        (b"image,class,x,y,w,h\n", b"\n", MAX_DETECTIONS + 100, "more lines"),
        (b"images:\n a: [", b"1,", 7_000_000, "more values"),
        (b"images:\n", b"#", 65 * MEGABYTE, "64 MB"),
    ],
)
def test_endless_structures(tmp_path, start, repeated, times, message):
    with pytest.raises(Refused, match=message):
        read(tmp_path, start + repeated * times)


@pytest.mark.slow
def test_three_million_detections_and_no_more(tmp_path):
    entries = (ENTRY + b",") * (MAX_DETECTIONS - 1) + ENTRY
    assert len(read(tmp_path, b"[%b]" % entries)) == MAX_DETECTIONS
    with pytest.raises(Refused, match="3 million"):
        read(tmp_path, b"[%b,%b]" % (entries, ENTRY))
    (tmp_path / "stored-by-hash").unlink()
