"""What competition.toml may change in a phase, and what follows from each change."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import msgspec
import numpy as np
from sqlalchemy import exists, func, select, update

from evaluator.budget.profiles import Profile
from evaluator.errors import Refused
from evaluator.splits.selection import select_images
from evaluator.text import printable
from evaluator.tracks.protocol import HasTasks, Mask
from server import clock
from server.competition import importing, loaded, rounds
from server.competition.importing import ReadSplit
from server.competition.models import Basis, Phase, Round, SplitVersion
from server.competition.rules import PhaseRules, require_one_of
from server.competition.services import revealed_phase_on
from server.database import Db
from server.jobs.models import Job, models_queue
from server.reports.models import Ruling
from server.submissions.models import Evaluation, Submission


@dataclass(frozen=True, eq=False)
class WantedPhase:
    slug: str
    position: int
    rules: PhaseRules
    profile: Profile | None
    read: ReadSplit
    version: SplitVersion
    practice: SplitVersion | None

    @cached_property
    def mask(self) -> Mask:
        return images_of(self.slug, self.rules, self.read)

    @cached_property
    def basis(self) -> Basis:
        names = [object_class.name for object_class in self.read.split.classes]
        chosen = {self._class_named(name, names, "classes") for name in self.rules.classes or names}
        classes = [name for name in names if name in chosen]
        for class_name, _, _ in self.rules.qualify.thresholds if self.rules.qualify else ():
            if class_name:
                self._class_named(class_name, classes, "qualify.at_least")
        return Basis(tuple(classes), self.rules.conditions, self.rules.rule_set)

    @property
    def missing_images(self) -> str | None:
        if not self.rules.needs_images:
            return None
        missing = [row for row in np.flatnonzero(self.mask).tolist() if not self.read.image_hashes[row]]
        if not missing:
            return None
        example = self.read.split.images.names[missing[0]]
        return (
            f"{len(missing):,} images have no file, such as {example}. Models cannot run and images "
            "cannot be downloaded until they are in the folder images/ beside the labels."
        )

    def _class_named(self, name: str, names: list[str], key: str) -> str:
        spelt = {known.casefold(): known for known in names}.get(name.casefold(), name)
        require_one_of(spelt, names, f"phases.{self.slug}.{key}")
        return spelt


def images_of(slug: str, rules: PhaseRules, read: ReadSplit) -> Mask:
    try:
        return select_images(read.split.images, rules.conditions)
    except Refused as refusal:
        raise Refused(f"phases.{slug}.where: {refusal}") from None


def settle(db: Db, wanted: WantedPhase) -> list[str]:
    _require_both_parts(db, wanted)
    phase = db.scalar(select(Phase).where(Phase.slug == wanted.slug))
    _require_no_reopening(db, phase, wanted)
    entries = _count_submissions(db, phase) if phase else 0
    if phase is None:
        phase = Phase(slug=wanted.slug, revision=0)
        changes = [f"Phase {wanted.slug}: new, on split {wanted.rules.split}."]
    else:
        changes = differences(f"Phase {wanted.slug}", phase.rules, wanted.rules, PhaseRules.__struct_fields__)
        changes += differences(f"Phase {wanted.slug}, limits", phase, wanted, ["profile"])
        is_moved = (phase.rules.split, phase.rules.track) != (wanted.rules.split, wanted.rules.track)
        if is_moved and (entries or phase.revealed_at):
            raise Refused(
                f"phases.{wanted.slug} has results, so it keeps its split and track. Add a new phase."
            )
        if entries and _changes_task(db, phase, wanted):
            raise Refused(f"phases.{wanted.slug} has submissions, so it keeps its task. Add a new phase.")
        _move_waiting_models(db, phase, wanted.rules.profile)
    phase.position, phase.rules, phase.profile = wanted.position, wanted.rules, wanted.profile
    phase.split, phase.practice_version = wanted.version.split, wanted.practice
    db.add(phase)
    phase.touch()
    if not phase.rounds or (phase.rounds[-1].version, phase.rounds[-1].basis) != (
        wanted.version,
        wanted.basis,
    ):
        if entries:
            _refuse_renaming(db, phase, wanted)
            changes += _settle_added_images(db, phase, wanted)
            changes.append(f"Phase {wanted.slug}: its entries are scored again, and then the board switches.")
        rounds.start_round(db, phase, wanted.version, wanted.basis)
    return changes


def remove(db: Db, phase: Phase) -> str:
    has_rulings = db.scalar(select(func.count()).where(Ruling.phase_id == phase.id))
    if phase.revealed_at or has_rulings or _count_submissions(db, phase):
        raise Refused(
            f"phases.{phase.slug} is missing, but it has results. Put it back; to end it, set `closes`."
        )
    db.delete(phase)
    db.flush()
    return f"Phase {phase.slug}: removed."


def differences(subject: str, before: object, after: object, keys: Iterable[str]) -> list[str]:
    def spelt(value: object) -> str:
        return "unset" if value is None else printable(msgspec.json.encode(value).decode())

    return [
        f"{subject}: `{key}` was {spelt(old)} and is now {spelt(new)}."
        for key in keys
        if (old := getattr(before, key)) != (new := getattr(after, key))
    ]


def _refuse_renaming(db: Db, phase: Phase, wanted: WantedPhase) -> None:
    """Under another name an image would lose its predictions, its alias and its part."""
    version = phase.rounds[-1].version
    before = dict(zip(loaded.load(db, version).split.images.names, version.image_hashes, strict=True))
    now = dict(zip(wanted.read.split.images.names, wanted.read.image_hashes, strict=True))
    gone = {before[name]: name for name in before.keys() - now.keys() if before[name]}
    for name in sorted(now.keys() - before.keys()):
        if now[name] in gone:
            raise Refused(
                f"phases.{wanted.slug}: the {wanted.read.unit} {gone[now[name]]} would become {name}, and "
                "earlier entries would lose their predictions for it. Keep its name, and give no other file "
                "the same one."
            )


def _settle_added_images(db: Db, phase: Phase, wanted: WantedPhase) -> list[str]:
    """Earlier entries find nothing in an added image, which is fair only while teams can send new ones."""

    def names_in(round_: Round) -> set[str]:
        version = loaded.load(db, round_.version)
        return set(compress(version.split.images.names, version.selected(round_.basis)))

    added = set(compress(wanted.read.split.images.names, wanted.mask)) - names_in(phase.rounds[-1])
    if not added:
        return []
    phase.images_added_at = clock.now()
    used = select(Round).where(Round.phase_id == phase.id, exists().where(Evaluation.round_id == Round.id))
    unseen = added.difference(*map(names_in, db.scalars(used).all()))
    if not unseen:
        return []
    gain = f"{len(unseen):,} {wanted.read.unit}s"
    if wanted.rules.closes and wanted.rules.closes < clock.now():
        raise Refused(
            f"phases.{wanted.slug} has closed, and no entry has predictions for {gain} "
            f"that it would gain, such as {min(unseen)}. Leave them out, or move `closes` so that teams can "
            "send again."
        )
    return [
        f"Phase {wanted.slug}: it gains {gain}, in which earlier entries find nothing. "
        "Ask the teams to send theirs again."
    ]


def _changes_task(db: Db, phase: Phase, wanted: WantedPhase) -> bool:
    """Told by the classes, since a file need not name the only task of a folder."""
    if not isinstance(phase.track, HasTasks):
        return False
    return loaded.load(db, phase.rounds[-1].version).split.classes != wanted.read.split.classes


def _count_submissions(db: Db, phase: Phase) -> int:
    return db.scalar(select(func.count()).where(Submission.phase_id == phase.id)) or 0


def _require_both_parts(db: Db, wanted: WantedPhase) -> None:
    split = wanted.version.split
    is_public = np.array(importing.public_flags(db, split, wanted.read.split.images), np.bool_)[wanted.mask]
    if not is_public.any() or (split.public_fraction < 1 and is_public.all()):
        raise Refused(
            f"phases.{wanted.slug}: its {len(is_public):,} {wanted.read.unit}s leave the "
            f"{'private' if is_public.any() else 'public'} part empty. Give it more of them, "
            "or change the split's `public_fraction`."
        )


def _require_no_reopening(db: Db, phase: Phase | None, wanted: WantedPhase) -> None:
    """Once private scores on a split are known, nothing more may be entered on it."""
    split = wanted.version.split
    revealed = revealed_phase_on(db, split)
    closes = wanted.rules.closes
    if not revealed:
        return
    moves_deadline = phase and phase.revealed_at and closes != phase.rules.closes
    if not split.open_labels and (moves_deadline or closes is None or closes > clock.now()):
        raise Refused(
            f"phases.{wanted.slug}: phase {revealed.slug} has been revealed, so no phase on split "
            f"{split.name} can open again or move its deadline. Keep `closes`, and use a fresh split."
        )
    if moves_deadline:
        raise Refused(
            f"phases.{wanted.slug} has been revealed, so it keeps its `closes`. Add a new phase on its split."
        )


def _move_waiting_models(db: Db, phase: Phase, profile_name: str | None) -> None:
    before, after = models_queue(phase.rules.profile), models_queue(profile_name)
    if before != after:
        submissions = select(Submission.id).where(Submission.phase_id == phase.id)
        db.execute(
            update(Job).where(Job.queue == before, Job.submission_id.in_(submissions)).values(queue=after)
        )
