import copy
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evaluator.errors import Refused
from server.competition import applying
from server.jobs import claims, execution
from server.jobs.models import PREDICTIONS_QUEUE
from server.records import Record
from tests.support.labels import make_labels, predict, write_labels
from tests.support.server import DEFAULT_RULES

MODELS = DEFAULT_RULES + 'accepts = ["onnx"]\n'
PUBLISHER = '[phases.warm-up]\nsplit = "hidden"\npublish_images = true\n'


def test_the_migrations_give_the_tables_of_the_records(site):
    with site.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Record.metadata) == []


def test_applying_twice_changes_nothing(cup):
    assert "120 images, 36 public and 84 private" in " ".join(cup.apply().changes)
    assert cup.apply().changes == []


def test_a_preview_says_what_would_change_and_changes_nothing(cup):
    cup.apply()
    wanted = DEFAULT_RULES + "daily_limit = 5"
    with cup.site.db() as db:
        outcome = applying.preview(db, applying.plan(wanted.encode(), "competition.toml", cup.folder))
    assert outcome.changes == ["Phase main: `daily_limit` was unset and is now 5."]
    assert cup.visitor().get("/api/v1/phases/main").json["daily_limit"] is None
    assert cup.apply(wanted).changes == outcome.changes


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("closes = 2027-02-15T23:59:59", "no time zone"),
        ("closes = 2027-02-15", "date"),
        ("opens = 2027-02-15T00:00:00Z\ncloses = 2027-02-14T00:00:00Z", "not after"),
        ("dayly_limit = 5", "daily_limit"),
        ('rank_by = "map"', "ap50"),
        ('rules = "torso"', "torso-script"),
        ('classes = ["bal"]', "Did you mean 'ball'"),
        ('where = { League = "MSL" }', "SPL"),
        ('profile = "nao"', "nao-v6"),
        ('practice = "hidden"', "open_labels"),
        ('qualify = { at_least = { "ball.ap50" = 80 } }', "fraction"),
        ('classes = ["ball"]\nqualify = { at_least = { robot.ap50 = 0.5 } }', "'robot' is not known"),
        ('qualify = { top = 3 }\nprofile = "nao-v6"\naccepts = ["predictions"]', "takes only models"),
        ("qualify = { top = 3 }\npublish_images = true", "never publishes"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_applies_nothing(cup, line, cause):
    with pytest.raises(Refused, match=cause) as refusal:
        cup.apply(DEFAULT_RULES + line)
    assert str(refusal.value).startswith("competition.toml")
    assert cup.visitor().get("/api/v1/phases").json == []


def test_models_never_run_on_images_that_are_or_were_published(cup):
    write_labels(cup.folder / "hidden", make_labels(), with_images=True)
    with pytest.raises(Refused, match="warm-up publishes them"):
        cup.apply(MODELS + PUBLISHER)
    cup.apply(DEFAULT_RULES + PUBLISHER)
    with pytest.raises(Refused, match="warm-up publishes them"):
        cup.apply(MODELS)
    with pytest.raises(Refused, match="warm-up publishes them"):
        cup.apply(
            MODELS.replace("splits.hidden", "splits.renamed").replace('split = "hidden"', 'split = "renamed"')
        )


def test_publishing_that_never_began_can_be_taken_back(cup):
    cup.apply(DEFAULT_RULES + PUBLISHER + "opens = 2999-01-01T00:00:00Z")
    assert "Phase warm-up: removed." in cup.apply(MODELS).changes


def test_one_league_may_be_published_beside_another_that_takes_models(cup):
    cup.apply(MODELS + 'where = { League = "SPL" }\n' + PUBLISHER + 'where = { League = "HSL" }')
    assert len(cup.visitor().get("/api/v1/phases").json) == 2


@pytest.mark.parametrize("with_images", [False, True])
def test_open_labels_do_not_become_hidden_under_another_name(cup, with_images):
    write_labels(cup.folder / "hidden", make_labels(), with_images=with_images)
    with pytest.raises(Refused, match=r"splits\.open"):
        cup.apply(MODELS + '[splits.open]\npath = "hidden"\nopen_labels = true')


def test_the_public_part_is_settled_once_teams_are_scored(cup, labels):
    half = DEFAULT_RULES.replace('path = "hidden"', 'path = "hidden"\npublic_fraction = 0.5')
    cup.apply()
    cup.apply(half)
    assert cup.add_team().submit(predict(labels))["scores"]["public"]["images"] == 60
    with pytest.raises(Refused, match="settled"):
        cup.apply()
    with pytest.raises(Refused, match="has results"):
        cup.apply(half.replace("phases.main", "phases.other"))


def test_a_phase_is_narrowed_by_classes_and_where(cup, labels):
    whole = DEFAULT_RULES.replace('path = "hidden"', 'path = "hidden"\npublic_fraction = 1.0')
    cup.apply(whole + 'classes = ["Ball"]\nwhere = { League = "SPL" }')
    leagues = {name: image for name, image in labels.items() if image["metadata"]["League"] == "SPL"}
    others = {name: image for name, image in labels.items() if name not in leagues}

    card = cup.add_team().submit(predict(leagues, skill=1) + predict(others, skill=0))["scores"]["public"]

    assert (card["images"], list(card["classes"])) == (60, ["ball"])
    assert card["summary"]["ap"] == pytest.approx(1)


def moved(labels):
    corrected = copy.deepcopy(labels)
    for image in corrected.values():
        for label in image["annotations"]:
            label["vector"] = [[x + 60, y] for x, y in label["vector"]]
    return corrected


def test_the_board_switches_to_corrected_labels_only_when_all_are_scored_again(cup, labels):
    cup.apply()
    cup.add_team("Old").submit(predict(labels, skill=1))
    cup.add_team("New").submit(predict(moved(labels), skill=1))
    before = cup.board()
    write_labels(cup.folder / "hidden", moved(labels))
    cup.apply()

    with cup.site.db() as db:
        slowest = claims.claim_next(db, [PREDICTIONS_QUEUE], "a test")
    cup.work()
    assert cup.board() == before
    late = cup.add_team("Late").submit(predict(moved(labels), skill=0.7))["id"]
    during = cup.board()
    assert during["split_version"] == before["split_version"]
    assert late in [row["submission"] for row in during["rows"]]

    with cup.site.db() as db:
        execution.execute(db, slowest)
    after = cup.board()
    assert [row["team"] for row in after["rows"]] == ["New", "Late", "Old"]
    assert after["split_version"] != before["split_version"]
    assert after["rows"][0]["classes"]["ball"]["labels"] == before["rows"][0]["classes"]["ball"]["labels"]


def test_an_entry_survives_the_withdrawal_of_an_image(cup, labels):
    cup.apply()
    cup.add_team().submit(predict(labels, skill=1))
    version = cup.board()["split_version"]
    write_labels(cup.folder / "hidden", dict(list(labels.items())[10:]))
    cup.apply()
    cup.work()
    assert cup.board()["split_version"] != version
    assert cup.board()["rows"][0]["summary"]["ap"] == pytest.approx(1)


def test_an_id_keeps_its_meaning(cup, labels):
    cup.apply()
    first, second = list(labels.values())[:2]
    first["id"], second["id"] = second["id"], first["id"]
    write_labels(cup.folder / "hidden", labels)
    with pytest.raises(Refused, match="wrong image"):
        cup.apply()


def test_an_image_keeps_its_name_once_teams_are_scored(cup):
    labels = write_labels(cup.folder / "hidden", make_labels(20), with_images=True)
    cup.apply()
    cup.add_team().submit(predict(labels))
    first = next(iter(labels))
    (cup.folder / "hidden/images" / first).rename(cup.folder / "hidden/images/renamed.png")
    labels["renamed.png"] = labels.pop(first) | {"id": 1}
    write_labels(cup.folder / "hidden", labels)
    with pytest.raises(Refused, match=f"{first} would become renamed.png"):
        cup.apply()


def test_a_deadline_is_an_instant_whatever_its_zone(cup):
    cup.apply(DEFAULT_RULES + "closes = 2027-02-15T23:59:59-12:00")
    closes = cup.visitor().get("/api/v1/phases/main").json["closes"]
    assert datetime.fromisoformat(closes) == datetime(2027, 2, 16, 11, 59, 59, tzinfo=UTC)
