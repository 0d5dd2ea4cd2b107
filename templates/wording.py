"""How figures and times are spelled. A missing figure is a dash."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from markupsafe import Markup, escape

from evaluator.scorecard_types import outer_percents

MISSING = "–"


def percent(fraction: float | None, digits: int = 1) -> str:
    """Without the sign, which a table gives once in its heading."""
    return MISSING if fraction is None else f"{100 * fraction:.{digits}f}"


def points(difference: float | None, digits: int = 1) -> str:
    """A difference of two fractions, in percentage points and with its sign."""
    if difference is None:
        return MISSING
    return f"{100 * difference:+.{digits}f}".replace("-", "−") if difference else percent(0, digits)


def span(interval: Sequence[float] | None, unit: str = "fraction") -> str:
    return "–".join(figure(end, unit) for end in interval or ())


def outer_span(interval: Sequence[float]) -> str:
    return "{}–{}".format(*outer_percents(interval))


def count(number: float | None) -> str:
    return MISSING if number is None else f"{number:,.0f}"


def counted(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def figure(value: float | None, unit: str) -> str:
    """By the unit of a scorecard's column."""
    if value is None or unit == "count":
        return count(value)
    return percent(value) if unit == "fraction" else f"{value:,.{1 if unit == 'pixels' else 3}f}"


def milliseconds(value: float | None) -> str:
    if value is None:
        return MISSING
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def utc(instant: datetime, seconds: bool = False) -> str:
    """A deadline such as 23:59:59 asks for its seconds."""
    instant = instant.astimezone(UTC)
    clock = f"{instant:%H:%M:%S}" if seconds and instant.second else f"{instant:%H:%M}"
    return f"{instant.day} {instant:%b %Y}, {clock} UTC"


def paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def with_code(text: str) -> Markup:
    """Plain text, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
