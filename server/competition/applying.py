"""Makes the competition what competition.toml says: all of it, or nothing."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sqlalchemy import select

from evaluator.errors import Refused
from evaluator.splits.folder_tracks import track_of_folders
from evaluator.splits.tasks import tasks_in
from evaluator.text import decode_text
from evaluator.tracks import DEFAULT_TRACK, get_track
from evaluator.tracks.protocol import Mask
from server import clock
from server.audit import services as audit
from server.competition import damage, exposure, importing, phase_changes
from server.competition.importing import ReadSplit
from server.competition.models import Competition, Phase, SplitVersion
from server.competition.rules import CompetitionRules, read_rules
from server.database import Db

SplitUse = tuple[str, str, str | None]
"""A split's name, a track and a task."""


@dataclass(frozen=True)
class Plan:
    """The file and its splits, read before the writer's lock is taken."""

    name: str
    text: str
    folder: Path
    rules: CompetitionRules
    reads: dict[SplitUse, ReadSplit]


@dataclass
class Outcome:
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class _OnlyLooking(Exception):
    pass


def plan(data: bytes, name: str, folder: Path) -> Plan:
    rules = read_rules(data, name)
    reads = {}
    for split, split_rules in sorted(rules.splits.items()):
        # Unlike Path's own, it leaves an unknown ~user as it is.
        path = folder / os.path.expanduser(split_rules.path)  # noqa: PTH111
        try:
            for track, task in sorted(_uses(rules, split, path), key=str):
                reads[split, track, task] = importing.read_split(path, track, task)
        except OSError as error:
            cause = f"{error.filename or path} cannot be read: {error.strerror}"
            raise Refused(f"{cause}. Check the split's `path`, and that the server may read it.") from None
    return Plan(name, decode_text(data, name), folder.resolve(), rules, reads)


def _uses(rules: CompetitionRules, split: str, path: Path) -> set[tuple[str, str | None]]:
    """Tracks and tasks. A split without a phase is read too, since opening its labels exposes its images."""
    phases = [phase for phase in rules.phases.values() if split in (phase.split, phase.practice)]
    if phases:
        return {(phase.track, phase.task) for phase in phases}
    track = track_of_folders(path) or DEFAULT_TRACK
    return {(track, task) for task in tasks_in(get_track(track), path)} or {(track, None)}


def preview(db: Db, plan: Plan) -> Outcome:
    """Applies the file and takes it back, so that the preview cannot differ from the real thing."""
    with _naming(plan):
        damage.require_whole(db, _needed_images(plan))
    with contextlib.suppress(_OnlyLooking), db.writing():
        outcome = _settle(db, plan)
        raise _OnlyLooking
    return outcome


def apply(db: Db, plan: Plan, actor: str) -> Outcome:
    preview(db, plan)
    for read in plan.reads.values():
        read.store(db.site.files)
    with db.writing():
        outcome = _settle(db, plan)
        if outcome.changes:
            audit.record(db, actor, "applied", plan.name, changes=outcome.changes, text=plan.text)
    return outcome


def _needed_images(plan: Plan) -> Iterator[tuple[str, ReadSplit, Mask]]:
    for slug, rules in plan.rules.phases.items():
        if rules.needs_images:
            read = plan.reads[rules.split, rules.track, rules.task]
            yield rules.split, read, phase_changes.images_of(slug, rules, read)
        if rules.practice:
            read = plan.reads[rules.practice, rules.track, rules.task]
            yield rules.practice, read, np.ones(len(read.split.images), np.bool_)


@contextlib.contextmanager
def _naming(plan: Plan) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise Refused(f"{plan.name}, {refusal}") from None


def _settle(db: Db, plan: Plan) -> Outcome:
    outcome = Outcome()
    with _naming(plan):
        _settle_competition(db, plan, outcome)
        exposure.forget_future(db)
        versions = _settle_splits(db, plan, outcome)
        _settle_phases(db, plan, versions, outcome)
    return outcome


def _settle_competition(db: Db, plan: Plan, outcome: Outcome) -> None:
    competition = db.get(Competition, 1)
    if competition is None:
        competition = Competition(id=1)
        db.add(competition)
        outcome.changes.append(f"New competition: {plan.rules.name}")
    else:
        keys = ("name", "description", "notice", "open_registration")
        outcome.changes += phase_changes.differences("Competition", competition.rules, plan.rules, keys)
    competition.rules, competition.text = plan.rules, plan.text
    competition.folder, competition.applied_at = str(plan.folder), clock.now()


def _settle_splits(db: Db, plan: Plan, outcome: Outcome) -> dict[SplitUse, SplitVersion]:
    versions = {}
    opened = [(name, read) for (name, *_), read in plan.reads.items() if plan.rules.splits[name].open_labels]
    for (name, track, task), read in plan.reads.items():
        split, changes = importing.settle_split(db, name, plan.rules.splits[name])
        versions[name, track, task], more_changes = importing.settle_version(db, split, read)
        outcome.changes += changes + more_changes
        if split.open_labels:
            everything = np.ones(len(read.split.images), np.bool_)
            exposure.expose(db, name, read, everything, f"splits.{name} opens their labels", None)
            continue
        exposure.require_disjoint(name, read, opened)
        if count := exposure.count_torso_images(read):
            outcome.warnings.append(
                f"Split {name} is hidden, but {count:,} of its images are TORSO-21's, whose images and "
                "labels are published. A fair qualification needs fresh recordings."
            )
    _refuse_public_twins(plan)
    return versions


def _refuse_public_twins(plan: Plan) -> None:
    reads = [(name, plan.rules.splits[name].fraction, read) for (name, *_), read in plan.reads.items()]
    for (name, fraction, read), (public_name, public_fraction, public) in itertools.permutations(reads, 2):
        if fraction < 1 == public_fraction and (shared := exposure.shared_images(read, public)):
            raise Refused(
                f"splits.{name} has a private part, but {len(shared):,} of its {read.unit}s, such as "
                f"{shared[0]}, are also in splits.{public_name}, whose scores are all public. "
                "Take them out of one."
            )


def _settle_phases(db: Db, plan: Plan, versions: dict[SplitUse, SplitVersion], outcome: Outcome) -> None:
    for phase in db.scalars(select(Phase).where(Phase.slug.not_in(plan.rules.phases))).all():
        outcome.changes.append(phase_changes.remove(db, phase))
    # A revealed phase takes no more models, and may have released its images itself.
    revealed = set(db.scalars(select(Phase.slug).where(Phase.revealed_at.is_not(None))))
    unseen = []
    for position, (slug, rules) in enumerate(plan.rules.phases.items()):
        read = plan.reads[rules.split, rules.track, rules.task]
        wanted = phase_changes.WantedPhase(
            slug=slug,
            position=position,
            rules=rules,
            profile=plan.rules.profile_of(rules),
            read=read,
            version=versions[rules.split, rules.track, rules.task],
            practice=versions[rules.practice, rules.track, rules.task] if rules.practice else None,
        )
        outcome.changes += phase_changes.settle(db, wanted)
        if rules.publish_images:
            exposure.expose(db, rules.split, read, wanted.mask, f"phases.{slug} publishes them", rules.opens)
        if rules.models_only and not wanted.version.split.open_labels:
            unseen.append(wanted)
        elif rules.models_only and slug not in revealed:
            outcome.warnings.append(f"Phase {slug} runs models on a split whose labels are open to all.")
        if wanted.profile and wanted.profile.ms is None and "container" in rules.kinds:
            outcome.warnings.append(
                f"Phase {slug} takes containers and its profile has no `ms`, so no entry can fail the "
                "budget: too many FLOPs fail an entry only in a phase that takes ONNX alone."
            )
        has_secret_names = read.split.images.paths and not wanted.version.split.open_labels
        if has_secret_names and not rules.models_only and not rules.publish_images:
            outcome.warnings.append(
                f"Phase {slug} takes prediction files, but its file names give away labels, so teams can "
                f"name {read.unit}s only by their aliases in the download. Set `publish_images = true`."
            )
        if missing := wanted.missing_images:
            outcome.warnings.append(f"Phase {slug}: {missing}")
    for wanted in (wanted for wanted in unseen if wanted.slug not in revealed):
        exposure.require_unseen(db, wanted.slug, wanted.rules.split, wanted.read, wanted.mask)
