import re

from evaluator.published import PUBLISHED


def test_every_figure_is_the_papers(shared):
    paper = (shared / "papers" / "torso-21.txt").read_text()
    table = paper[paper.index("Robot T-Int. L-Int. X-Int. Crossbar") :]
    columns = ["ball", "goalpost", "robot", "T-Intersection", "L-Intersection", "X-Intersection", "crossbar"]
    ours = [
        f"{100 * row.classes[name][metric]:.1f}"
        for split in ("torso-21-reality", "torso-21-simulation")
        for row in PUBLISHED[split]
        for name in columns
        if name in row.classes
        for metric in ("iou", "ap50", "ap75")
    ]
    assert ours == re.findall(r"(\d\d\.\d)%", table)[: 3 * (6 + 6 + 7 + 7)]
