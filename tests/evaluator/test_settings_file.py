from datetime import datetime
from typing import Annotated, Literal

import msgspec
import pytest

from evaluator.errors import Refused
from evaluator.settings_file import read_toml


class Phase(msgspec.Struct):
    split: str
    daily_limit: Annotated[int, msgspec.Meta(ge=1)] | None = None
    accepts: tuple[Literal["onnx", "container"], ...] = ()
    opens: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    where: dict[str, str] = {}


class Rules(msgspec.Struct):
    name: str
    phases: dict[str, Phase] = {}


CLEAN = """name = "Köln"

[phases.Warm-up]
split = "torso"

[phases.final]
split = "hidden"
daily_limit = 5
accepts = ["onnx"]
where = { League = "SPL" }
"""


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("daily_limit", "Daily-Limit").replace("phases", "PHASES").encode(),
        CLEAN.replace("onnx", "ONNX").encode(),
    ],
)
def test_files_as_people_save_them(data):
    final = Phase("hidden", 5, ("onnx",), where={"League": "SPL"})
    assert read_toml(data, "c.toml", Rules) == Rules("Köln", {"Warm-up": Phase("torso"), "final": final})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"hidden"', "“hidden”", "line 7: .*curly quotes"),
        ('"hidden"', "hidden", "line 7: .*double quotes"),
        ('"hidden"', r'"C:\Users\x"', "line 7: .*forward slashes"),
        ('"hidden"', "3", "line 7, phases.final.split: expected text in quotes, got a whole number"),
        ("daily_limit", "dialy_limit", "line 8, .*Did you mean 'daily_limit'"),
        ("= 5", "= 0", "line 8, .*>= 1"),
        ("= 5", "= 5\nDAILY_LIMIT = 6", "line 9, .*twice"),
        ("= 5", "= 5\nopens = 2027-01-10T00:00:00", "line 9, .*timezone"),
        ('"onnx"', '"onx"', "line 9, .*Did you mean 'onnx'"),
        ('split = "hidden"', "", "line 6, phases.final: 'split' is missing"),
        ("= 5", "= " + "[" * 5000, "nested too deeply"),
        ("= 5", "= " + "9" * 5000, "not valid TOML"),
        ("daily_limit", "a." * 50_000 + "a", "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_placed_and_explained(old, new, message):
    with pytest.raises(Refused, match=f"^c.toml.*{message}"):
        read_toml(CLEAN.replace(old, new).encode(), "c.toml", Rules)


def test_another_encoding_is_named():
    with pytest.raises(Refused, match=r"line 1: .*UTF-8"):
        read_toml(CLEAN.encode("cp1252"), "c.toml", Rules)
