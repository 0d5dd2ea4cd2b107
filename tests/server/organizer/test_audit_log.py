import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from server.audit import services as audit
from tests.support.people import acts, organizer

FORGERY = "(1, '2020-01-01', 'x', 'x', 'x', '{}')"
COLUMNS = "audit_events (id, at, actor, action, subject, details)"


@pytest.mark.parametrize("settings", ["sqlite", "postgresql"], indirect=True)
def test_the_database_refuses_to_change_the_audit_log(site):
    with site.db() as db, db.writing():
        audit.record(db, "olga", "revealed", "main")
    for statement in (
        "UPDATE audit_events SET actor = 'somebody else'",
        "DELETE FROM audit_events",
        f"INSERT INTO {COLUMNS} VALUES {FORGERY} ON CONFLICT (id) DO UPDATE SET actor = 'x'",
        "TRUNCATE audit_events" if site.settings.database_url else f"REPLACE INTO {COLUMNS} VALUES {FORGERY}",
    ):
        with pytest.raises(DBAPIError), site.engine.begin() as connection:
            connection.execute(text(statement))
    assert acts(site) == [("olga", "revealed", "main")]


def test_the_page_filters_and_pages_without_losing_an_act(cup):
    olga = organizer(cup)
    with cup.site.db() as db, db.writing():
        for number in range(120):
            audit.record(
                db, "oskar", "disqualified", f"entry-{number}-", team=("Owls", "100% 机器人")[number % 2]
            )
    first = olga.get("/organizer/audit?words=0%25 机器").text
    older = first.partition('rel="next" href="')[2].partition('"')[0].replace("&amp;", "&")
    both = first + olga.get(older).text
    assert [both.count(f"entry-{number}-") for number in range(120)] == [0, 1] * 60
    assert "entry-" not in olga.get("/organizer/audit?action=added an organizer").text
    assert olga.get("/organizer/audit?words=%00&action=%00&before=99999999999999999999").status_code == 200
