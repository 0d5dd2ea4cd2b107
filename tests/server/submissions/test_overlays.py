import io
from datetime import UTC, datetime

import pytest
from PIL import Image

from server import clock
from server.competition.services import find_phase
from server.leaderboard import finals
from server.submissions import overlays
from server.submissions.models import Submission
from server.submissions.scoring import Entry
from tests.support.labels import predict, write_labels
from tests.support.pages import read, text_of
from tests.support.people import organizer
from tests.support.server import DEFAULT_RULES

OPEN_RULES = DEFAULT_RULES.replace('path = "hidden"', 'path = "hidden"\nopen_labels = true')
WORST, IMAGE = "/submissions/1/images", "/submissions/1/images/1"


def names_on(page):
    return [caption.find("strong").text for caption in page.all("figcaption")]


def test_the_worst_image_comes_first_with_its_shapes_over_its_own_file(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(OPEN_RULES)
    (bad, bad_image), (worse, worse_image) = list(labels.items())[5:7]
    stray = {"category_id": 1, "bbox": [150, 1, 8, 6], "score": 0.5}
    strays = [{**stray, "image_id": image["id"]} for image in (bad_image, worse_image, worse_image)]
    team = cup.add_team()
    team.submit(predict(labels, 1) + strays)
    page = read(team.get(read(team.get("/submissions/1")).link("Worst images")))
    assert names_on(page) == [worse, bad]
    assert [text_of(item) for item in page.all("li")] == ["ball 0.50: background"] * 3
    drawn = page.all("g", "wrong")[0].find("ellipse").attrib
    assert [float(drawn[key]) for key in ("cx", "cy", "rx", "ry")] == [154, 4, 4, 3]
    served = team.get(page.all("image")[0].get("href"))
    assert served.mimetype == "image/png"
    assert Image.open(io.BytesIO(served.data)).getpixel((0, 0)) == tuple(worse_image["id"].to_bytes(3))
    assert names_on(read(team.get(page.link("robot")))) == []
    assert cup.add_team("Rivals").get(IMAGE).status_code == 404


def test_pages_cover_the_phases_images_once_and_no_others(cup, labels):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    cup.apply(OPEN_RULES + 'where = { League = "SPL" }')
    team = cup.add_team()
    team.submit([])
    listed = [name for page in range(1, 7) for name in names_on(read(team.get(f"{WORST}?page={page}")))]
    assert sorted(listed) == [name for name, image in labels.items() if image["metadata"]["League"] == "SPL"]
    assert [team.get(f"{WORST}/{number}").status_code for number in (1, 2, 121)] == [200, 404, 404]


def test_a_split_without_files_gets_blank_frames(cup):
    cup.apply(OPEN_RULES)
    team = cup.add_team()
    team.submit([])
    page = read(team.get(WORST))
    assert page.all("g", "label")
    assert page.all("image") == []
    assert team.get(IMAGE).status_code == 404


@pytest.mark.parametrize("revealed", [False, True])
@pytest.mark.parametrize("released", [False, True])
def test_hidden_images_need_both_the_reveal_and_a_release(cup, labels, travel, revealed, released):
    write_labels(cup.folder / "hidden", labels, with_images=True)
    travel(datetime(2027, 2, 1, tzinfo=UTC))
    cup.apply(DEFAULT_RULES + "closes = 2027-02-02T00:00:00Z")
    team, rival = cup.add_team(), cup.add_team("Rivals")
    team.submit([])
    travel(datetime(2027, 2, 3, tzinfo=UTC))
    with cup.site.db() as db, db.writing():
        if revealed:
            finals.reveal(db, find_phase(db, "main"), "a test")
        db.get_one(Submission, 1).released_at = clock.now() if released else None
    olga = organizer(cup)
    for path in (WORST, IMAGE):
        statuses = [client.get(path).status_code for client in (olga, team, rival, cup.visitor())]
        assert statuses == [200, 200 if revealed and released else 404, 404, 303]
    assert ("Worst images" in team.get("/submissions/1").text) == (revealed and released)
    if revealed and released:
        for client, sees_all in ((olga, True), (team, False)):
            captions = " ".join(map(text_of, read(client.get(WORST)).all("figcaption")))
            assert ("secret-" in captions, "private" in captions or "public" in captions) == (sees_all,) * 2


def test_judged_entries_are_kept_within_a_bound(cup, labels, monkeypatch):
    cup.apply(OPEN_RULES)
    team = cup.add_team()
    for seed in range(3):
        team.submit(predict(labels, seed=seed))
    monkeypatch.setattr(overlays, "MAX_KEPT_PREDICTIONS", 2 * len(predict(labels)))
    judged, judge = [], Entry.judge
    monkeypatch.setattr(Entry, "judge", lambda *arguments: judged.append(1) or judge(*arguments))
    counts = []
    for number in (1, 2, 1, 3, 1, 2):
        assert team.get(f"/submissions/{number}/images").status_code == 200
        counts.append(len(judged))
    assert counts == [1, 2, 2, 3, 3, 4]
