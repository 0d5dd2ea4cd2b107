from tests.support.labels import make_labels, write_labels
from tests.support.pages import AWKWARD_NAMES, read, text_of
from tests.support.people import organizer

RULES = """
name = "Test cup"
splits.hidden.path = "hidden"
splits.open = { path = "open", open_labels = true }
phases.main.split = "hidden"
phases.warm-up = { split = "open", classes = ["ball"], where = { League = "SPL" } }
"""


def balls_in(images):
    return sum(label["type"] == "ball" for image in images for label in image["annotations"])


def set_up(cup):
    images = make_labels(20, seed=1)
    for image, name in zip(images.values(), AWKWARD_NAMES * 4, strict=True):
        image["metadata"]["donor"] = name
    write_labels(cup.folder / "open", images)
    cup.apply(RULES)
    return images


def test_anybody_sees_an_open_phases_own_images_and_classes(cup):
    own = [image for image in set_up(cup).values() if image["metadata"]["League"] == "SPL"]
    page = read(cup.visitor().get(read(cup.visitor().get("/phases/warm-up")).link("Dataset")))
    [row] = page.table("Labels by class")
    assert (text_of(row["Class"]), text_of(row["Total"])) == ("ball", str(balls_in(own)))
    assert "Images 10" in page.text
    assert "Private" not in row
    assert all(name in page.text for name in AWKWARD_NAMES)
    assert [image.get("alt") for image in page.all("figure")[0].findall("img")] == [
        "Position density of ball"
    ]


def test_a_hidden_split_is_shown_to_organizers_alone_and_follows_its_labels(cup, labels):
    set_up(cup)
    olga, team = organizer(cup), cup.add_team()

    def balls():
        row = read(olga.get(read(olga.get("/phases/main")).link("Dataset"))).table("Labels by class")[0]
        return [int(text_of(row[column]).removeprefix("few")) for column in ("Total", "Public", "Private")]

    total, public, private = balls()
    assert total == balls_in(labels.values()) == public + private
    assert 0 < public < private
    assert team.get("/phases/main/dataset").status_code == 403
    assert "/dataset" not in team.get("/phases/main").text

    next(iter(labels.values()))["annotations"].append(
        {"type": "ball", "in_image": True, "vector": [[0, 0], [9, 9]]}
    )
    write_labels(cup.folder / "hidden", labels)
    cup.apply(RULES)
    assert balls()[0] == total + 1
