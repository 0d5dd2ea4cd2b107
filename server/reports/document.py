"""The report: one document, from which every format is drawn. Scores are fractions, unrounded."""

from datetime import datetime
from typing import Literal

import msgspec

from evaluator.budget.verdict import Budget, Limits
from evaluator.sandbox.kinds import Kind
from evaluator.scorecard_types import ClassScores, Intervals, Scores
from server.leaderboard.scored import Scored
from server.submissions.models import Part

RulingKind = Literal["waiver", "exclusion", "robot_time", "withdrawal"]
Result = Literal["met", "tolerated", "missed"]
Flag = Literal[
    "close_threshold",
    "close_cut",
    "borderline_budget",
    "flops_over",
    "own_recordings",
    "near_identical",
    "next_in_line",
]


class _Frozen(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Threshold(_Frozen, frozen=True, kw_only=True):
    class_name: str | None = msgspec.field(name="class")
    """None for the mean over the classes."""
    metric: str
    at_least: float


class Terms(_Frozen, frozen=True, kw_only=True):
    """The phase's rules, as they were when the report was made."""

    track: str
    unit: str
    """What the track calls one of the split's images."""
    metrics: dict[str, str]
    """Each metric's label."""
    rank_by: str
    classes: tuple[str, ...]
    where: dict[str, list[str]]
    rule_set: str | None = None
    """Named where the track has several."""
    accepts: tuple[Kind, ...]
    closes: datetime | None
    decides: bool
    """False for a phase without `qualify`."""
    thresholds: tuple[Threshold, ...]
    top: int | None
    profile: str | None
    limits: Limits | None
    flops_decide: bool


class Entry(Scored, _Frozen, frozen=True, kw_only=True):
    submission: int
    kind: Kind
    received_at: datetime
    file_hash: str
    predictions_hash: str
    """For a prediction file, the same as `file_hash`."""
    summary: Scores
    intervals: Intervals
    classes: dict[str, ClassScores]
    budget: Budget | None


class Check(_Frozen, frozen=True, kw_only=True):
    """One rule applied to one team."""

    rule: Literal["threshold", "time", "flops", "top"]
    class_name: str | None = msgspec.field(name="class", default=None)
    metric: str | None = None
    limit: float
    value: float | None = None
    """For the top, the team's place."""
    margin: float | None = None
    """Positive on the right side of the limit. For the top, the lead over the team across the cut."""
    interval: list[float] | None = None
    """95%: of a threshold's value, and of the top's margin."""
    rival: str | None = None
    """The nearest team across the cut."""
    result: Result
    is_close: bool = False
    is_rounded: bool = False


class Donor(_Frozen, frozen=True, kw_only=True):
    name: str
    is_team: bool
    images: int
    """Of the phase, in either part."""
    deciding_images: int
    without: Scores | None = None
    """The team's summary on the deciding images of all others. None without an entry or such images."""
    classes_without: dict[str, Scores] = {}

    def score(self, metric: str, class_name: str | None = None) -> float | None:
        return (self.classes_without.get(class_name, {}) if class_name else self.without or {}).get(metric)


class RulingOut(_Frozen, frozen=True, kw_only=True):
    id: int
    team: str
    kind: RulingKind
    reason: str
    at: datetime
    by: str | None
    submission: int | None
    robot_ms: float | None
    withdraws: int | None
    withdrawn_by: int | None


class TeamResult(_Frozen, frozen=True, kw_only=True):
    team: str
    team_id: int
    qualified: bool | None
    """None in a phase without `qualify`."""
    ruling: Literal["waiver", "exclusion"] | None
    """The ruling that overrides the rules."""
    place: int | None
    """Among the teams that meet the thresholds and the budget."""
    entry: Entry | None
    checks: list[Check]
    flags: list[Flag]
    disqualified: dict[int, str]
    """The reason, by submission."""
    extended_until: datetime | None
    """The team's own deadline, where it is later than the phase's."""


class Likeness(_Frozen, frozen=True, kw_only=True):
    teams: list[str]
    share: float
    """Of the most alike pair among them: how much of the smaller entry recurs in the other."""


class Labels(_Frozen, frozen=True, kw_only=True):
    split: str
    version: str
    file_hash: str
    part: Part
    images: int


class Report(_Frozen, frozen=True, kw_only=True):
    competition: str
    notice: str | None
    phase: str
    phase_title: str
    status: Literal["provisional", "issued", "superseded"] = "provisional"
    number: int | None = None
    superseded_by: int | None = None
    made_at: datetime
    issued_by: str | None = None
    torsobench_version: str
    revealed_at: datetime | None
    is_rescoring: bool
    for_team: str | None = None
    """Set on a team's own page, which leaves out the other teams."""
    rules: Terms
    labels: Labels
    teams: list[TeamResult]
    rulings: list[RulingOut]
    donors: list[Donor]
    near_identical: list[Likeness]

    def donor(self, team: TeamResult) -> Donor | None:
        return next((donor for donor in self.donors if donor.name == team.team), None)
