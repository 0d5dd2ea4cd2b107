"""competition.toml: its keys, and the checks that need nothing but the file."""

import re
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from evaluator.budget.profiles import BUILT_IN_PROFILES, Profile
from evaluator.errors import Refused
from evaluator.published import PUBLISHED
from evaluator.sandbox.kinds import Kind
from evaluator.settings_file import read_toml
from evaluator.text import did_you_mean, quoted
from evaluator.tracks import DEFAULT_TRACK, get_track, track_names

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Line = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*\Z")]
Paragraphs = Annotated[str, Meta(max_length=20_000, pattern=r"^[^\x00]*\Z")]

SLUG = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class SplitRules(_Table, frozen=True):
    path: Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*\Z")]
    public_fraction: Annotated[float, Meta(gt=0, le=1)] | None = None
    open_labels: bool = False

    def __post_init__(self) -> None:
        if self.open_labels and self.public_fraction not in (None, 1):
            raise ValueError("a split with `open_labels` is public as a whole. Remove `public_fraction`")

    @property
    def fraction(self) -> float:
        return 1.0 if self.open_labels else self.public_fraction or 0.3


class Qualify(_Table, frozen=True):
    top: Count | None = None
    at_least: dict[str, float | dict[str, float]] = {}
    """By "class.metric" or "metric". TOML turns a dotted key without quotes into a table."""

    @property
    def thresholds(self) -> list[tuple[str | None, str, float]]:
        """Class (None for the mean), metric and lowest value."""
        found: list[tuple[str | None, str, float]] = []
        for key, entry in self.at_least.items():
            if isinstance(entry, dict):
                found += [(key, metric, value) for metric, value in entry.items()]
            else:
                class_name, _, metric = key.rpartition(".")
                found.append((class_name or None, metric, entry))
        return found


class PhaseRules(_Table, frozen=True):
    split: str
    title: Line | None = None
    description: Paragraphs = ""
    track: str = DEFAULT_TRACK
    task: Line | None = None
    """Needed only where the split's folder holds several of the track's tasks."""
    accepts: Annotated[tuple[Kind, ...], Meta(min_length=1)] | None = None
    publish_images: bool = False
    practice: str | None = None
    opens: datetime | None = None
    closes: datetime | None = None
    daily_limit: Count | None = None
    total_limit: Count | None = None
    rank_by: str | None = None
    rules: str | None = None
    classes: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    where: dict[str, str | bool | int | tuple[str, ...]] = {}
    profile: str | None = None
    qualify: Qualify | None = None
    published_baselines: str | None = None

    def __post_init__(self) -> None:
        for key, instant in (("opens", self.opens), ("closes", self.closes)):
            if instant and instant.tzinfo is None:
                raise ValueError(
                    f"`{key}` has no time zone. End it with Z for UTC, or an offset such as -12:00"
                )
            if instant and not 1970 < instant.year < 9000:
                raise ValueError(f"`{key}` lies in the year {instant.year}. Check the date")
        if self.opens and self.closes and self.closes <= self.opens:
            raise ValueError("`closes` is not after `opens`. Check both times")
        if self.publish_images and self.models_only:
            raise ValueError(
                "a phase that takes only models never publishes its inputs, since a team could label them "
                'by hand. Remove `publish_images`, or add "predictions" to `accepts`'
            )
        if self.qualify and self.profile and not self.models_only:
            raise ValueError(
                "a prediction file can never satisfy a budget, so a phase with `qualify` and a `profile` "
                'takes only models. Remove "predictions" from `accepts`, or remove `profile`'
            )

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return self.accepts or (("onnx", "container") if self.qualify else ("predictions",))

    @property
    def takes_models(self) -> bool:
        return set(self.kinds) != {"predictions"}

    @property
    def models_only(self) -> bool:
        return "predictions" not in self.kinds

    @property
    def needs_images(self) -> bool:
        """For models or for downloads. Scoring a file takes the labels alone."""
        return self.takes_models or self.publish_images

    @property
    def onnx_only(self) -> bool:
        return set(self.kinds) == {"onnx"}

    @property
    def metric(self) -> str:
        return (self.rank_by or get_track(self.track).default_metric).casefold()

    @property
    def rule_set(self) -> str:
        return (self.rules or get_track(self.track).rules[0]).casefold()

    @property
    def conditions(self) -> dict[str, list[str]]:
        return {
            key: list(value) if isinstance(value, tuple) else [str(value)]
            for key, value in self.where.items()
        }


class CompetitionRules(_Table, frozen=True):
    name: Line
    description: Paragraphs = ""
    notice: Line | None = None
    """A line at the top of every page."""
    open_registration: bool = False
    splits: dict[str, SplitRules] = {}
    phases: dict[str, PhaseRules] = {}
    profiles: dict[str, Profile] = {}

    def profile_of(self, phase: PhaseRules) -> Profile | None:
        return (BUILT_IN_PROFILES | self.profiles)[phase.profile] if phase.profile else None


def read_rules(data: bytes, name: str) -> CompetitionRules:
    rules = read_toml(data, name, CompetitionRules)
    for slug in (*rules.splits, *rules.phases, *rules.profiles):
        if not re.fullmatch(SLUG, slug):
            raise Refused(
                f"{name}: {quoted(slug)} cannot be part of an address. Name splits, phases and profiles "
                "with up to 64 letters, digits, dots, dashes and underscores; a phase may have a `title`."
            )
    for slug, phase in rules.phases.items():
        _check_references(rules, phase, f"{name}, phases.{slug}")
    return rules


def _check_references(rules: CompetitionRules, phase: PhaseRules, place: str) -> None:
    require_one_of(phase.split, list(rules.splits), f"{place}.split")
    require_one_of(phase.track, track_names(), f"{place}.track")
    metrics = [metric.key for metric in get_track(phase.track).metrics]
    require_one_of(phase.metric, metrics, f"{place}.rank_by")
    require_one_of(phase.rule_set, list(get_track(phase.track).rules), f"{place}.rules")
    if phase.profile:
        require_one_of(phase.profile, list(BUILT_IN_PROFILES | rules.profiles), f"{place}.profile")
    if phase.published_baselines:
        require_one_of(phase.published_baselines, list(PUBLISHED), f"{place}.published_baselines")
    if phase.practice:
        require_one_of(phase.practice, list(rules.splits), f"{place}.practice")
        if not rules.splits[phase.practice].open_labels:
            raise Refused(
                f"{place}.practice: teams get the full logs of a practice run, so its split must have "
                "`open_labels = true`. Name such a split, or remove `practice`."
            )
    for _, metric, lowest in phase.qualify.thresholds if phase.qualify else ():
        require_one_of(metric.casefold(), metrics, f"{place}.qualify.at_least")
        if not 0 <= lowest <= 1:
            raise Refused(f"{place}.qualify.at_least: {lowest:g} is not a fraction. Write 0.8 for 80%.")


def require_one_of(word: str, choices: list[str], place: str) -> None:
    if word not in choices:
        mend = f"Choose from: {', '.join(choices)}." if choices else "Define it first."
        raise Refused(f"{place}: {quoted(word)} is not known.{did_you_mean(word, choices)} {mend}")
