"""competition.toml and model.toml. The first line says which."""

from evaluator.sandbox.onnx_runner.settings import read_settings
from server.competition.rules import read_rules
from tests.fuzz.target import Target

_COMPETITION = b"""# competition
name = "Cup"
open_registration = true
[splits.test]
path = "test"
public_fraction = 0.3
[splits.open]
path = 'open'
open_labels = true
[profiles.small]
mflop = 100
ms = 33.3
gflops = 3.4
camera = [640, 480]
[phases.first]
split = "test"
track = "detection"
accepts = ["onnx", "container"]
practice = "open"
opens = 2027-01-01T00:00:00Z
closes = 2027-03-01T00:00:00-12:00
daily_limit = 5
classes = ["ball"]
where = { League = ["SPL"], natural_light = true }
profile = "small"
qualify = { top = 8, at_least = { ball.ap = 0.5, "robot.ap" = 0.2 } }
"""
_MODEL = b"""# model
classes = ["ball", "robot"]
output = "ultralytics"
size = [64, 48]
scale = 255
mean = [0.5, 0.5, 0.5]
std = 2
limbs = [["head", "trunk"]]
inputs.args_1 = { source = "distance", offset = 1000, scale = 8000 }
"""
_EXPORTED = b"""# exported
names={0: 'ball', 1: 'robot'}
imgsz=[64, 64]
task=pose
kpt_shape=[6, 3]
author=Ultralytics
end2end=False
args={'nms': True}
"""


def _read(data):
    if data.startswith(b"# model"):
        read_settings(data, {}, ["images"])
    elif data.startswith(b"# exported"):
        pairs = (line.partition("=")[::2] for line in data.decode("latin-1").split("\n"))
        read_settings(None, dict(pairs), ["images"])
    else:
        read_rules(data, "competition.toml")


def target(folder):
    sources = [
        "server/competition/rules.py",
        "evaluator/budget/profiles.py",
        "evaluator/sandbox/*/settings.py",
    ]
    return Target([_COMPETITION, _MODEL, _EXPORTED], _read, sources)
