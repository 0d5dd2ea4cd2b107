import html
import io
import re

import pytest

from tests.support.labels import write_labels
from tests.support.people import acts, organizer, problem_in
from tests.support.server import DEFAULT_RULES

PAGE = "/organizer/rules"
CHANGED = DEFAULT_RULES + "daily_limit = 3  # für <alle>\n"


@pytest.fixture
def olga(cup):
    cup.apply()
    return organizer(cup)


def confirm(olga, preview):
    """Sends the preview's form, with line ends as a browser sends them."""
    fields = re.findall(r'type="hidden" name="(text|previewed)" value="([^"]*)"', preview.text)
    assert len(fields) == 2, preview.text
    return olga.post(PAGE, **{name: html.unescape(value).replace("\n", "\r\n") for name, value in fields})


def daily_limit(cup):
    return cup.visitor().get("/api/v1/phases/main").json["daily_limit"]


def test_an_edit_is_previewed_and_then_applied(cup, olga):
    preview = olga.post(PAGE, text=CHANGED, file=(io.BytesIO(), ""))
    assert "was unset and is now 3" in preview.text
    assert daily_limit(cup) is None
    assert confirm(olga, preview).status_code == 303
    assert daily_limit(cup) == 3
    assert acts(cup.site)[-1] == ("olga", "applied", "competition.toml")
    assert "für &lt;alle&gt;" in olga.get(PAGE).text


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_file_as_an_editor_saves_it_replaces_the_text(cup, olga, encoding, line_end):
    saved = io.BytesIO(CHANGED.replace("\n", line_end).encode(encoding))
    assert confirm(olga, olga.post(PAGE, text=DEFAULT_RULES, file=(saved, "rules.toml"))).status_code == 303
    assert daily_limit(cup) == 3


def test_a_mistake_names_its_cause_and_keeps_what_was_typed(olga):
    for text, cause in [
        (CHANGED + "dayly_limit = 1", "daily_limit"),
        (CHANGED.replace('path = "hidden"', 'path = "nowhere"'), "nowhere"),
        (CHANGED.replace('path = "hidden"', 'path = "~nobody-here/x"'), "nobody-here"),
        (CHANGED.replace('path = "hidden"', f'path = "{"x" * 300}"'), "xxx"),
        (CHANGED + "\0", "competition.toml"),
    ]:
        answer = olga.post(PAGE, text=text)
        assert answer.status_code == 422 and cause in problem_in(answer)
        assert "für &lt;alle&gt;" in answer.text


def test_nothing_is_applied_if_labels_or_rules_changed_since_the_preview(cup, olga, labels):
    preview = olga.post(PAGE, text=CHANGED)
    labels.popitem()
    write_labels(cup.folder / "hidden", labels)
    preview = confirm(olga, preview)
    assert preview.status_code == 409 and "119 images" in preview.text
    cup.apply(DEFAULT_RULES + "total_limit = 9")
    preview = confirm(olga, preview)
    assert preview.status_code == 409 and "was 9" in preview.text
    assert daily_limit(cup) is None
    assert confirm(olga, preview).status_code == 303


def test_a_first_competition_can_be_set_up_on_the_page(cup):
    olga = organizer(cup)
    assert "no phase yet" in olga.get("/organizer").text
    confirm(olga, olga.post(PAGE, text=CHANGED.replace('path = "hidden"', 'path = "../hidden"')))
    assert daily_limit(cup) == 3
