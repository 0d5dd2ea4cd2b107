import csv
import io
import re

import pypdfium2
import pytest

from server.reports import formats
from tests.support.labels import predict
from tests.support.people import organizer, sign_in_page
from tests.support.reports import QUALIFYING, REPORT, RULINGS, close_and_reveal, pdf_text

NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "Équipe 机器人",
    '#panic("x") *a* \\',
    "Роботы 🤖 로봇",
    "𓀀 ꦱ فريق",
]


@pytest.fixture
def teams(cup, labels):
    cup.apply(QUALIFYING)
    teams = [cup.add_team(name) for name in NAMES]
    for seed, team in enumerate(teams[:4]):
        team.submit(predict(labels, 0.9 - seed / 10, seed))
    return teams


def test_names_stay_text_in_every_format(cup, teams):
    olga = organizer(cup)
    report = olga.get(REPORT).json

    printed = pdf_text(olga.get(REPORT + ".pdf").data)
    rows = list(csv.DictReader(io.StringIO(olga.get(REPORT + ".csv").data.decode("utf-8-sig"))))

    assert [name for name in NAMES[:5] if name not in printed] == []
    assert {row["team"] for row in rows} == {"'=1+1", *NAMES} - {"=1+1"}
    for row, team in zip(rows, report["teams"], strict=True):
        assert row["qualified"] == ("yes" if team["qualified"] else "no")
        assert row["rule.ball.ap50.margin"] == str(team["checks"][0]["margin"] or "")
        assert row["ap50"] == str(team["entry"]["summary"]["ap50"] if team["entry"] else "")
    for path in (REPORT + ".html", "/phases/main/report", RULINGS):
        page = olga.get(path).text
        assert "<script>alert" not in page
        assert "&lt;script&gt;alert(1)" in page


def test_the_pdf_carries_real_glyphs_for_chinese_and_emoji(cup, teams, travel):
    close_and_reveal(cup, travel)

    def fonts_in(team):
        return set(re.findall(rb"/BaseFont\s*/\w+\+([A-Za-z]+)", team.get(REPORT + ".pdf").data))

    assert {b"NotoSans", b"NotoSansCJKjp"} <= fonts_in(teams[2])
    assert b"NotoEmoji" in fonts_in(teams[4]) - fonts_in(teams[2])
    assert "DejaVu Sans" not in formats._fonts().families()


def test_a_team_with_more_than_a_page_of_text_loses_none_of_it(cup, teams, labels):
    olga = organizer(cup)
    for number in range(8):
        entry = teams[0].submit(predict(labels, seed=100 + number))["id"]
        reason = f"{'Long words follow here. ' * 80}End{number}"
        assert olga.post(f"/organizer/submissions/{entry}/disqualify", reason=reason).status_code == 303

    with pypdfium2.PdfDocument(olga.get(REPORT + ".pdf").data) as document:
        on_the_paper = "".join(page.get_textpage().get_text_bounded() for page in document)

    assert re.findall(r"End(\d)", on_the_paper) == list("01234567")


def test_a_download_is_named_without_the_team_s_name(cup, teams, travel):
    close_and_reveal(cup, travel)

    response = teams[2].get(REPORT + ".html")

    assert (
        response.headers["Content-Disposition"] == "attachment; filename=main-report-provisional-team-3.html"
    )
    assert re.findall(r'(?:href|src)="(?!#|data:)', response.text) == []


@pytest.mark.slow
def test_an_organizer_rules_in_a_browser(cup, teams, live, open_page):
    organizer(cup)
    page = open_page(base_url=live.url, viewport={"width": 380, "height": 800})
    sign_in_page(page, "olga")

    page.goto(RULINGS)
    page.get_by_label("Team").select_option("Роботы 🤖 로봇")
    page.get_by_label("Reason").fill("They host the event.")
    page.get_by_role("button", name="Record the ruling").click()
    page.get_by_role("link", name="See the decision").click()

    assert "Qualified by waiver" in page.locator("#decision tr", has_text="Роботы").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert "They host the event." in pdf_text(download.value.path().read_bytes())
