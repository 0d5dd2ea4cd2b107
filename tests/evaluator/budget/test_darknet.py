import random

import pytest

from evaluator.budget.darknet_count import count_darknet
from evaluator.errors import Refused

CFG = """[net]
width=32
height=16
channels=3

[convolutional]
batch_normalize=1
filters=8
size=3
stride=2
pad=1
activation=leaky

[convolutional]
filters=8
size=3
groups=4
pad=1
activation=mish

[shortcut]
from=-2

[maxpool]
size=2
stride=2

[route]
layers=-1
groups=2
group_id=1

[convolutional]
filters=14
size=1
activation=linear

[yolo]
mask=0,2
anchors=1,2, 3,4, 5,6
classes=2
"""


@pytest.fixture
def count(tmp_path):
    def count(text):
        path = tmp_path / "team.cfg"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return count_darknet(path)

    return count


def test_counts_two_per_multiply_add(count):
    counted = count(CFG)
    assert [layer.flops for layer in counted.layers] == [
        2 * 16 * 8 * 8 * 3 * 9,
        2 * 16 * 8 * 8 * 2 * 9,
        2 * 8 * 4 * 14 * 4,
    ]
    assert counted.parameters == (216 + 16) + (144 + 8) + (56 + 14)
    assert counted.inputs == {"image": (1, 3, 16, 32)}


@pytest.mark.parametrize(("name", "mflop"), [("yolov4", 128_459), ("yolov4-tiny", 6_910)])
def test_agrees_with_darknets_own_count(shared, name, mflop):
    flops = count_darknet(shared / "data" / "darknet" / f"{name}.cfg").flops
    assert flops / 1e6 == pytest.approx(mflop, rel=0.005)


@pytest.mark.parametrize(
    "saved",
    [
        CFG.replace("\n", "\r\n").encode("utf-8-sig"),
        CFG.encode("utf-16"),
        CFG.upper(),
        CFG.replace("=", " =\t"),
        "# Ours\n\n; second try\n" + CFG.replace("size=3", "size=3  # was 5"),
        CFG.replace("5,6", "5,6,"),
        CFG.replace("width=32", "batch=64\nbatch=1\nwidth=32\nwidth=32\npolicy=steps"),
        CFG.replace("[convolutional]", "[conv]\ndilation=1"),
    ],
)
def test_however_it_was_saved(count, saved):
    assert count(saved) == count(CFG)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[maxpool]", "[connected]", r"line 24: \[connected\] layers are not supported"),
        ("groups=4", "xnor=1", "line 17: `xnor` is not supported"),
        ("groups=4", "groups=3", "line 17: `groups` must divide"),
        ("=mish", "=mishh", "line 19: .* Did you mean 'mish'"),
        ("width=32\n", "", r"line 1: this \[net\] has no `width`"),
        ("width=32", "width=32\nwidth=64", "line 3: `width` is set twice"),
        ("width=32", "width=wide", "line 2: `width` is 'wide'"),
        ("width=32", "width=nan", "line 2: `width` is 'nan'"),
        ("width=32", "width=3.5", "line 2: `width` takes whole numbers"),
        ("stride=2\npad=1", "stride=0", "line 10: `stride` must be one number, 1 or more"),
        ("size=1", "size=9", "line 33: nothing is left of the image"),
        ("from=-2", "from=-3", "line 22: layer -3 is none of the 2 layers"),
        ("from=-2", "from=-2,-1", "line 22: `from` must name one layer"),
        ("layers=-1", "layers=-1,0", "line 29: this joins layers of different sizes, 8×4 and 16×8"),
        ("classes=2", "classes=6", "line 38: 2 anchors and 6 classes need `filters=22`"),
        ("mask=0,2", "mask=0,3", "line 39: `mask` must pick from the 3 anchors"),
        ("5,6", "5", "line 40: `anchors` takes pairs"),
        ("classes=2", "classes=2\nnew_coords=1", "`new_coords` needs `activation=logistic`"),
        ("classes=2", "classes=2\n[upsample]", "line 42: this reads layer 6, which is a detection head"),
        ("[net]", '{"net": 1}', r"line 1: expected \[net\]"),
        (CFG, "", r"has a \[net\] section and then its layers"),
        (CFG, "#" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_place_and_the_cause(count, old, new, message):
    with pytest.raises(Refused, match=f"team.cfg.*{message}"):
        count(CFG.replace(old, new))


def test_a_damaged_file_is_counted_or_refused(count):
    dice = random.Random(0)
    outcomes = set()
    for _ in range(500):
        lines = CFG.splitlines()
        row = dice.randrange(len(lines))
        value = dice.choice(["0", "-1", "-9", "1", "7", "1,2", "", "1e99", "inf", "x"])
        lines[row] = dice.choice(["", dice.choice(lines), f"{lines[row].partition('=')[0]}={value}"])
        try:
            outcomes.add(count("\n".join(lines)).flops > 0)
        except Refused:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize("growing", ["[upsample]\nstride=100000\n", "[route]\nlayers=-1,-1\n"])
def test_a_network_that_grows_without_bound_is_refused(tmp_path, growing):
    (tmp_path / "net.cfg").write_text("[net]\nwidth=32\nheight=32\n[conv]\n" + growing * 2000 + "[conv]\n")
    with pytest.raises(Refused, match=r"line \d+: this layer would give over"):
        count_darknet(tmp_path / "net.cfg")
