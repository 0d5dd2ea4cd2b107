import io
import json
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from evaluator.errors import Refused
from evaluator.splits.image_entries import ImageEntry, tabulate_images
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from evaluator.tracks.segmentation.tiles import unpack_values
from evaluator.tracks.segmentation.values import CLASSES
from tests.support.masks import REAL_VALUES, SIMULATION_COLOURS, coco_results, png_of, rle_of, zip_of

SIZE = (52, 37)
MASK = np.random.default_rng(0).integers(0, 3, SIZE[::-1]).astype(np.uint8)
REAL = REAL_VALUES[MASK]


def catalogue_of(names, size=SIZE, **more):
    images, _ = tabulate_images([ImageEntry(name, 70 + row, *size) for row, name in enumerate(names)])
    return Catalogue(images, CLASSES, **more)


@pytest.fixture
def read(tmp_path):
    def read(content, classes=None, catalogue=None, name="masks.zip"):
        (tmp_path / "upload").write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode()
        )
        upload = Upload(tmp_path / "upload", name, classes)
        return get_track("segmentation").read_predictions(
            upload, catalogue or catalogue_of(["a.1.jpg", "b.jpg"])
        )

    return read


def values_of(masks, row=0):
    return unpack_values(masks.get(row, SIZE), *SIZE)


def with_palette(positions, colours, **options):
    image = Image.fromarray(positions)
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return png_of(image, **options)


def by_opencv(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def with_long_comment():
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", "x" * 20_000_000, zip=True)
    return png_of(MASK, pnginfo=info)


FORMS = {
    "YOEO": lambda: png_of(MASK),
    "YOEO in RGB": lambda: by_opencv(np.dstack([MASK] * 3)),
    "grey": lambda: png_of(REAL),
    "254": lambda: png_of(np.minimum(REAL, 254)),
    "RGBA": lambda: png_of(Image.fromarray(REAL).convert("RGBA")),
    "grey with alpha": lambda: png_of(Image.fromarray(REAL).convert("LA")),
    "clear background": lambda: png_of(np.dstack([REAL] * 3 + [np.uint8(255) * (MASK > 0)])),
    "simulation": lambda: png_of(SIMULATION_COLOURS[MASK]),
    "simulation with a ball": lambda: png_of(np.uint8([(127, 127, 127), *SIMULATION_COLOURS[1:]])[MASK]),
    "16 bits": lambda: png_of(MASK.astype(np.uint16)),
    "16 bits, stretched": lambda: png_of(REAL.astype(np.uint16) * 257),
    "16 bits, shifted": lambda: png_of(REAL.astype(np.uint16) << 8),
    "16-bit RGB": lambda: by_opencv(np.dstack([MASK.astype(np.uint16)] * 3)),
    "palette for show": lambda: with_palette(MASK, [(0, 0, 0), (128, 0, 0), (0, 128, 0)]),
    "palette for show, 8 bits": lambda: with_palette(MASK, [(0, 0, 0), (255, 255, 255), (0, 255, 0)], bits=8),
    "palette, transparent": lambda: with_palette(MASK, [(9, 9, 90), (1, 2, 3), (4, 5, 6)], transparency=0),
    "palette left empty": lambda: with_palette(MASK, [(0, 0, 0)] * 256),
    "palette of greys": lambda: with_palette(2 - MASK, [[grey] * 3 for grey in (255, 127, 0)], bits=4),
    "palette of all greys": lambda: png_of(Image.fromarray(REAL).convert("P")),
    "palette of simulation": lambda: with_palette(2 - MASK, SIMULATION_COLOURS[::-1]),
    "palette of simulation, on red": lambda: with_palette(
        2 - MASK, [*SIMULATION_COLOURS[:0:-1], (200, 0, 0)]
    ),
    "a long comment": with_long_comment,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_save_a_mask_gives_the_same(read, form, capfd):
    assert (values_of(read(zip_of({"a.1.png": FORMS[form]()}))) == MASK).all()
    assert capfd.readouterr().err == ""


def test_a_mask_of_one_bit_is_the_field(read):
    assert (values_of(read(zip_of({"a.1.png": MASK > 0}))) == 2 * (MASK > 0)).all()


@pytest.mark.parametrize("name", ["a.1.png", "out\\masks\\A.1.PNG", "a.1.jpg.png", "x/a.1_seg.PNG", "70.png"])
def test_names(read, name):
    masks = read(zip_of({name: MASK, "__MACOSX/._a.1.png": b"litter", "log.txt": b"done"}))

    assert (values_of(masks) == MASK).all()
    assert not values_of(masks, 1).any()
    assert masks.notices == [
        "These files were not read: log.txt.",
        "Images without a mask count as all background: 1 of 2.",
    ]


def test_a_single_png_is_one_images_mask(read):
    assert (values_of(read(png_of(MASK), name="b.png"), 1) == MASK).all()


def test_a_withdrawn_images_mask_is_dropped(read):
    catalogue = catalogue_of(["a.1.jpg"], withdrawn={"old.jpg": 5})

    assert len(read(zip_of({"a.1.png": MASK, "old.png": MASK[:9]}), catalogue=catalogue)) == 1


@pytest.mark.parametrize(("other", "meaning"), [(SIMULATION_COLOURS[MASK], 0), (REAL, 1)])
def test_the_other_masks_tell_whether_127_is_a_ball_or_a_line(read, other, meaning):
    masks = read(zip_of({"a.1.png": np.uint8([0, 127, 0])[MASK], "b.png": other}))

    assert (values_of(masks) == meaning * (MASK == 1)).all()


@pytest.mark.parametrize(
    ("classes", "values"),
    [
        ("background,field,lines", (0, 2, 1)),
        ("100=Lines, 200=field", (0, 100, 200)),
        ("ball,lines,-,field", (2, 1, 3)),
    ],
)
def test_a_teams_own_values(read, classes, values):
    assert (values_of(read(zip_of({"a.1.png": np.uint8(values)[MASK]}), classes)) == MASK).all()


def claiming(width, height):
    png = png_of(MASK)
    fields = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + fields + struct.pack(">I", zlib.crc32(fields)) + png[33:]


def as_jpeg():
    file = io.BytesIO()
    Image.fromarray(REAL).save(file, "jpeg")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "classes", "cause"),
    [
        (MASK.T.copy(), None, "has 37 × 52 pixels, but its image has 52 × 37"),
        (claiming(10**5, 10**5), None, "has 100,000 × 100,000 pixels"),
        (png_of(MASK) + bytes(2 << 20), None, "too many for a mask"),
        (png_of(MASK)[:-40], None, "cut off"),
        (png_of(MASK)[:20], None, "not a PNG"),
        (b"", None, "is empty"),
        (png_of(Image.frombytes("P", SIZE, MASK.tobytes())), None, "its palette lacks"),
        (as_jpeg(), None, "a JPEG"),
        (MASK * 100, None, "values 0, 100, 200, which fit no convention"),
        (np.uint8([0, 1, 255])[MASK], None, "values 0, 1, 255, which fit no convention"),
        (cv2.blur(REAL, (3, 3)), None, "nearest-neighbour"),
        (MASK.astype(np.uint16) * 300, None, "16-bit values 300, 600"),
        (np.uint8([(0, 0, 0), (255, 0, 0), (0, 128, 0)])[MASK], None, "colours that fit no convention"),
        (np.dstack([REAL] * 3 + [0 * MASK]), None, "transparent pixels"),
        (MASK, "1=field", "values 2, which --classes does not list"),
        (MASK, "field,lines", "says what each value"),
        (MASK, "1=feild", "Did you mean 'field'"),
        (SIMULATION_COLOURS[MASK], "255=field", "is in colour"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_mask_is_refused_with_its_cause(read, content, classes, cause):
    with pytest.raises(Refused, match=cause):
        read(zip_of({"a.1.png": content}), classes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zip_of({"a.1.png": MASK, "copy/a.1.png": MASK}), "for the same image"),
        (zip_of({"c.png": MASK}), "does not have 1 of the 1 images"),
        (zip_of({"a.1.jpg": b"x"}), "neither PNG files nor one JSON file, only a.1.jpg"),
        (zip_of({"a.1.png": MASK})[:-9], "cut off"),
        (b"", "is empty"),
        (b'// masks\n[{"image_id": 70}]', "text above the JSON"),
        (b"image,x,y", "no form that we know"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_upload_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


@pytest.mark.parametrize("form", ["grey", "palette for show"])
def test_a_damaged_png_is_refused_or_unharmed(read, form):
    png, rng = FORMS[form](), np.random.default_rng(0)
    for place in [*range(8, 70), *rng.integers(70, len(png), 20)]:
        damaged = bytearray(png)
        damaged[place] ^= 1 << rng.integers(8)
        try:
            masks = read(zip_of({"a.1.png": bytes(damaged)}))
        except Refused:
            continue
        assert (values_of(masks) == MASK).all(), place


def runs_of(plane):
    flat = np.r_[False, plane.T.ravel()]
    return np.diff(np.flatnonzero(flat[1:] != flat[:-1]), prepend=0, append=plane.size).tolist()


def region(plane, **keys):
    return {"image_id": 70, "category_id": 1, "segmentation": rle_of(plane), **keys}


@pytest.mark.parametrize(
    "content",
    [
        coco_results({"a.1.jpg": MASK}),
        zip_of({"results.json": json.dumps(coco_results({70: MASK})).encode("utf-16")}),
        [region(MASK == 1, category_name="LINES"), region(MASK == 2), region(MASK == 0, score=0.25)],
        [region(MASK == 0, category_name="background"), *coco_results({"a.1": MASK})],
        [
            region(MASK > 0, segmentation={"size": MASK.shape, "counts": runs_of(MASK > 0)}),
            *(
                region((MASK == 1) & (np.indices(MASK.shape)[0] % 2 == half), category_id=2)
                for half in (0, 1)
            ),
        ],
        {
            "images": [{"id": 0, "file_name": "a.1.jpg"}],
            "categories": [{"id": 0, "name": "lines"}, {"id": 2, "name": "field"}],
            "annotations": [
                region(value == MASK, image_id=0, category_id=number) for value, number in ((1, 0), (2, 2))
            ],
        },
    ],
    ids=["results", "zipped", "names and scores", "background", "plain runs and parts", "document"],
)
def test_coco_forms(read, content):
    assert (values_of(read(content)) == MASK).all()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (region(MASK.T > 0), r"entry 2: its `size` is \[52, 37\], but must be \[37, 52\]"),
        (region(MASK, segmentation=[[0, 0, 5, 5, 0, 5]]), "entry 2: .* is a polygon"),
        (region(MASK, segmentation=None), "entry 2: .* is missing"),
        (region(MASK, segmentation={"size": MASK.shape, "counts": "b'0123'"}), "text for bytes"),
        (region(MASK > 0, category_id=0, image_id=None), "there is no image_id"),
        (region(MASK > 0, category_id=0), "count from 0"),
        (region(MASK > 0, category_id=3), "class number 3"),
    ],
)
def test_bad_coco_results(read, entry, cause):
    with pytest.raises(Refused, match=cause):
        read([region(MASK > 0), entry])


def test_the_example_on_the_phases_page_is_valid(read):
    example = get_track("segmentation").example_prediction.encode()

    assert len(read(example, catalogue=catalogue_of(["frame1.png"], (640, 480)))) == 1


def test_masks_are_not_kept_in_memory(read):
    noise = png_of(np.random.default_rng(0).integers(0, 3, (400, 400)).astype(np.uint8))
    names = [f"n{number}.png" for number in range(100)]
    content, catalogue = zip_of(dict.fromkeys(names, noise)), catalogue_of(names, (400, 400))
    read(content, catalogue=catalogue)

    tracemalloc.start()
    masks = read(content, catalogue=catalogue)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert held < 0.05 * len(masks) * masks.get(0, (400, 400)).nbytes
