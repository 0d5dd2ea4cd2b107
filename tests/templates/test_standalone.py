import re
from types import SimpleNamespace

from evaluator.tracks.protocol import Metric
from templates.standalone import render_scorecard
from tests.support.pages import Page

TRACK = SimpleNamespace(
    title="Waving", unit="image", metrics=[Metric("f1", "F1", "About F1.")], default_metric="f1"
)
CARD = {
    "track": "waving",
    "rules": "plain",
    "images": 40,
    "summary": {"f1": 0.5},
    "intervals": {"f1": [0.4, 0.6]},
    "classes": {
        "<left>": {"labels": 40, "f1": 0.5, "intervals": {"f1": [0.4, 0.6]}},
        "items": {"labels": 0, "f1": None, "intervals": {"f1": None}},
    },
    "slices": [
        {
            "key": "Hall",
            "value": "<b>",
            "images": 30,
            "summary": {"f1": 0.25},
            "intervals": {"f1": [0.114, 0.551]},
            "classes": {"<left>": {"f1": 0.25}, "items": {"f1": None}},
            "class_intervals": {"<left>": {"f1": [0.2, 0.3]}, "items": {"f1": None}},
        }
    ],
    "notices": ["A <notice>."],
    "hints": ["A hint."],
    "tables": {
        "slips": {
            "title": "Slips",
            "note": "",
            "chart": "stacked",
            "columns": [{"key": "late", "label": "Late", "description": "", "unit": "count"}],
            "rows": {"<left>": {"late": 1200.0}, "items": {"late": None}},
            "intervals": {},
        }
    },
    "curves": {
        "reach": {
            "title": "Reach",
            "x_label": "x",
            "y_label": "y",
            "x": [0, 1],
            "lines": {"<left>": [1, 0.25]},
        }
    },
}


def test_the_card_of_any_track_is_drawn_whole():
    page = Page(render_scorecard(CARD, TRACK, "<run>.json"))
    assert page.column("Scores by class", "Class") == ["<left>", "items"]
    assert page.column("Scores by class", "F1") == ["50.0 40.0–60.0", "–"]
    assert page.column("Slips", "Late") == ["1,200", "–"]
    assert page.column("F1 by kind of image", "Slice") == ["<b>"]
    assert page.column("F1 by kind of image", "Mean") == ["25.0 11–56"]
    assert [cell.find("small").text for cell in page.all("td", "weak")] == ["20–30"]
    assert [line.get("points") for line in page.all("polyline")] == ["0,0.0 100,75.0"]
    assert all(words in page.text for words in ("<run>.json", "A <notice>.", "A hint."))


def test_the_file_needs_nothing_else():
    html = render_scorecard(CARD, TRACK, "run")
    assert re.findall(r"(?:src|href)=\"(.*?)\"|url\(|@import|<script", html) == ["data:,"]
    assert ".tiles > div" in html
