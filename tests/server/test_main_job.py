import json

import pytest

from tests.support.labels import predict


def test_an_upload_reaches_the_board(cup, labels):
    cup.apply()
    submission = cup.add_team("Falcons").submit(predict(labels, skill=1))

    assert submission["status"] == "scored"
    assert list(submission["scores"]) == ["public"]
    assert submission["scores"]["public"]["images"] == 36
    (row,) = cup.board()["rows"]
    assert (row["rank"], row["team"]) == (1, "Falcons")
    assert row["classes"]["ball"]["ap50"] == pytest.approx(1)
    assert row["classes"]["goalpost"]["ap50"] is None


def test_a_broken_file_is_rejected_with_its_cause_and_leaves_the_board(cup, labels):
    cup.apply()
    team = cup.add_team()
    team.submit(predict(labels))
    before = cup.board()
    broken = json.dumps(predict(labels, skill=1)).encode()[:-40]

    submission = team.submit(broken, name="mine.json")

    assert submission["status"] == "rejected"
    assert submission["error"]["message"].startswith("mine.json")
    assert "cut off" in submission["error"]["message"]
    assert team.upload(broken, query="?wait=1").status_code == 422
    assert cup.board() == before


@pytest.mark.parametrize(
    ("sent", "expected"), [("predictions.json", "expected.json"), (None, "expected-empty.json")]
)
def test_the_real_labels_give_the_reference_scores(cup, shared, sent, expected):
    cases = shared / "cases/reality-test"
    outcome = cup.apply(f"""
        name = "Real"
        splits.real = {{ path = '{shared}/data/torso21/reality-test', public_fraction = 1.0 }}
        phases.main.split = "real"
    """)
    card = cup.add_team().submit((cases / sent).read_bytes() if sent else [])["scores"]["public"]

    for name, figures in json.loads((cases / expected).read_text())["classes"].items():
        for metric, value in figures.items():
            assert card["classes"][name][metric] == pytest.approx(
                value, abs=1e-4 if metric == "iou" else 1e-9
            )
    assert cup.board()["floor"]["iou"] == pytest.approx(0.53068, abs=1e-4)
    assert "1,570 of its images are TORSO-21's" in outcome.warnings[0]


def test_the_openapi_document_lists_the_upload(cup):
    document = cup.visitor().get("/api/v1/openapi.json").json
    assert "202" in document["paths"]["/api/v1/phases/{slug}/submissions"]["post"]["responses"]
