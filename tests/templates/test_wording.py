from datetime import datetime

from templates import wording


def test_zero_is_a_figure_and_not_a_missing_one():
    assert [wording.percent(0), wording.count(0), wording.points(0)] == ["0.0", "0", "0.0"]
    assert {wording.percent(None), wording.figure(None, "pixels"), wording.points(None)} == {"–"}
    assert [wording.points(0.031), wording.points(-0.5)] == ["+3.1", "−50.0"]


def test_a_deadline_keeps_its_seconds():
    instant = datetime.fromisoformat("2027-02-15T23:59:59-12:00")
    assert wording.utc(instant, seconds=True) == "16 Feb 2027, 11:59:59 UTC"
    assert wording.utc(instant) == "16 Feb 2027, 11:59 UTC"


def test_only_backticks_become_markup():
    assert wording.with_code("<b> `a<b`") == "&lt;b&gt; <code>a&lt;b</code>"
