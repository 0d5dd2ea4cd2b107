"""Figures beside their limits, with as many digits as it takes not to contradict the verdict."""

import itertools
from collections.abc import Iterable

from evaluator.budget.flop_count import format_flops
from evaluator.budget.verdict import BORDERLINE_FACTOR
from server.reports.decision import EXACT_DIGITS, margin_over
from server.reports.document import Check, TeamResult
from templates.wording import MISSING, percent, points

_PERCENT_DIGITS = range(1, EXACT_DIGITS - 1)


def _side(value: float, limit: float) -> int:
    margin = margin_over(value, limit)
    return (margin > 0) - (margin < 0)


def percent_digits(pairs: Iterable[tuple[float | None, float]], least: int = 1) -> int:
    """The fewest decimals at which each value still stands where it does against its limit."""
    known = [(value, limit) for value, limit in pairs if value is not None]
    for digits in _PERCENT_DIGITS[least - 1 :]:
        if all(
            _side(float(percent(value, digits)), float(percent(limit, digits))) == _side(value, limit)
            for value, limit in known
        ):
            return digits
    return _PERCENT_DIGITS[-1]


def limit_digits(limit: float) -> int:
    exact = (digits for digits in _PERCENT_DIGITS if not _side(float(percent(limit, digits)) / 100, limit))
    return next(exact, _PERCENT_DIGITS[-1])


def threshold(limit: float) -> str:
    return percent(limit, limit_digits(limit))


def score_digits(team: TeamResult, metric: str, class_name: str | None, *values: float | None) -> int:
    """For a team's figures in one column, which its thresholds and the cut may both bear on."""
    checks = [check for check in team.checks if (check.metric, check.class_name) == (metric, class_name)]
    limits = [check.limit for check in checks if check.rule == "threshold"]
    pairs = list(itertools.product(values, limits))
    if team.entry and (own := team.entry.score(metric, class_name)) is not None:
        pairs += [(own, own - check.margin) for check in checks if check.rule == "top" and check.margin]
    return percent_digits(pairs, max(map(limit_digits, limits), default=1))


def score(team: TeamResult, metric: str, class_name: str | None = None) -> tuple[str, str]:
    """The value and its interval."""
    if team.entry is None:
        return MISSING, ""
    value, interval = team.entry.score(metric, class_name), team.entry.interval(metric, class_name) or []
    digits = score_digits(team, metric, class_name, value, *interval)
    return percent(value, digits), "–".join(percent(end, digits) for end in interval)


def lead(*differences: float | None) -> str:
    """In percentage points: one difference, or the ends of an interval. Only a zero reads as zero."""
    digits = percent_digits((difference, 0) for difference in differences)
    return " to ".join(points(difference, digits) for difference in differences)


def cost(check: Check) -> tuple[str, str, str]:
    """The limit, the value and the margin of a time or a count of FLOPs."""
    limit, value = _times(check) if check.rule == "time" else _flops(check)
    if check.value is None:
        return limit, MISSING, MISSING
    if check.margin is None:
        return limit, f"{'just within' if check.result == 'met' else 'just over'} {limit}", MISSING
    size = abs(check.margin)
    sign = "−" if check.margin < 0 else "+" if check.margin else ""
    margin = sign + (f"{float(f'{size:.3g}'):,g} ms" if check.rule == "time" else format_flops(size))
    return (limit, f"about {value}", f"about {margin}") if check.is_rounded else (limit, value, margin)


def _times(check: Check) -> tuple[str, str]:
    value, limits = check.value or 0, (check.limit, BORDERLINE_FACTOR * check.limit)
    for digits in range(3, 18):
        shown = float(f"{value:.{digits}g}")
        if all((shown > limit, shown < limit) == (value > limit, value < limit) for limit in limits):
            break
    return exact_milliseconds(check.limit), exact_milliseconds(shown)


def exact_milliseconds(value: float) -> str:
    """With every digit."""
    return f"{value:,}".removesuffix(".0") + " ms"


def _flops(check: Check) -> tuple[str, str]:
    limit, value = format_flops(check.limit), format_flops(check.value or 0)
    if limit == value and check.margin:
        return f"{check.limit:,.0f} FLOP", f"{check.value:,.0f} FLOP"
    return limit, value
