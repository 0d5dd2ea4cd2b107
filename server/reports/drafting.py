"""Gathers a phase's facts as they are now into a provisional report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.metadata import version

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from evaluator.budget.verdict import judge_budget
from server import clock
from server.accounts.models import Team
from server.accounts.teams import all_teams
from server.competition import loaded, schedule
from server.competition.models import Phase
from server.competition.services import current_competition
from server.database import Db
from server.leaderboard import board, entries
from server.leaderboard.ranking import Candidate
from server.reports import decision, rulings
from server.reports.decision import Contender
from server.reports.document import Entry, Labels, Report, Terms, Threshold
from server.reports.donors import donors_of
from server.reports.likeness import near_identical
from server.submissions.models import Evaluation, Part, Run, Submission
from server.submissions.services import budget_in


def draft(db: Db, phase: Phase) -> Report:
    teams = all_teams(db)
    # A team that registers changes the report, but no board.
    key = ("report", phase.cache_key, tuple(team.name for team in teams))
    report = db.site.cache.get(key, phase.revision, lambda: _draft(db, phase, teams))
    return msgspec.structs.replace(report, made_at=clock.now())


def _draft(db: Db, phase: Phase, teams: Sequence[Team]) -> Report:
    competition = current_competition(db)
    assert competition, "a phase belongs to a competition"
    part: Part = "private" if phase.has_private_part else "public"
    terms, ruled = _terms(phase), rulings.rulings_of(db, phase)
    finals = entries.all_final_entries(db, phase)
    submissions = _submissions(db, finals.values())
    ranked = board.in_order(board.load_standings(db, phase, part, finals.values()), terms.rank_by)
    standings = {standing.team_id: standing for standing in ranked}
    order = {team_id: rank for rank, team_id in enumerate(standings)}
    donors = donors_of(db, phase.shown_round, part, teams, submissions)
    alike = near_identical(_fingerprints(db, finals.values()))
    disqualified = _disqualified(db, phase)

    def contender(team: Team) -> Contender:
        own = [ruling.kind for ruling in rulings.in_force(ruled) if ruling.team == team.name]
        deadline = schedule.deadline(phase, team)
        facts = Contender(
            team.name,
            team.id,
            ruling="waiver" if "waiver" in own else "exclusion" if "exclusion" in own else None,
            donor=next((donor for donor in donors if donor.name == team.name), None),
            is_near_identical=any(team.name in group.teams for group in alike),
            disqualified=tuple(disqualified[team.id]),
            extended_until=None if deadline == phase.rules.closes else deadline,
        )
        if team.id not in standings:
            return facts
        final = finals[team.id]
        timed = judge_budget(final.measurement, phase.profile, onnx_only=False, robot_ms=final.robot_ms)
        entry = _entry(phase, final, submissions[team.id], standings[team.id].row)
        return facts._replace(entry=entry, time_verdict=timed.verdict)

    return Report(
        competition=competition.rules.name,
        notice=competition.rules.notice,
        phase=phase.slug,
        phase_title=phase.title,
        made_at=clock.now(),
        torsobench_version=version("torsobench"),
        revealed_at=phase.revealed_at,
        is_rescoring=phase.pending_round is not None,
        rules=terms,
        labels=_labels(db, phase, part),
        teams=decision.decide(
            terms,
            [contender(team) for team in sorted(teams, key=lambda team: order.get(team.id, len(order)))],
            lambda a, b: board.difference(standings[a.team_id], standings[b.team_id], terms.rank_by),
        ),
        rulings=ruled,
        donors=donors,
        near_identical=alike,
    )


def _terms(phase: Phase) -> Terms:
    rules, basis = phase.rules, phase.shown_round.basis
    spelt = {name.casefold(): name for name in basis.classes}
    return Terms(
        track=phase.track.title,
        unit=phase.track.unit,
        metrics={metric.key: metric.label for metric in phase.track.metrics},
        rank_by=rules.metric,
        classes=basis.classes,
        where=basis.where,
        rule_set=basis.rule_set if len(phase.track.rules) > 1 else None,
        accepts=rules.kinds,
        closes=rules.closes,
        decides=rules.qualify is not None,
        thresholds=tuple(
            Threshold(
                class_name=name and spelt.get(name.casefold(), name),
                metric=metric.casefold(),
                at_least=lowest,
            )
            for name, metric, lowest in (rules.qualify.thresholds if rules.qualify else ())
        ),
        top=rules.qualify.top if rules.qualify else None,
        profile=rules.profile,
        limits=budget_in(phase, None, None).limits,
        flops_decide=rules.onnx_only,
    )


def _labels(db: Db, phase: Phase, part: Part) -> Labels:
    shown = phase.shown_round
    return Labels(
        split=phase.split.name,
        version=shown.version.content_hash,
        file_hash=shown.version.labels_hash,
        part=part,
        images=int(loaded.load(db, shown.version).parts(shown.basis)[part].sum()),
    )


def _entry(phase: Phase, final: Candidate, submission: Submission, row: board.Row) -> Entry:
    run = submission.run
    return Entry(
        submission=submission.id,
        kind=submission.kind,
        received_at=submission.received_at,
        file_hash=submission.file_hash,
        predictions_hash=(run and run.predictions_hash) or submission.file_hash,
        summary=row.summary,
        intervals=row.intervals,
        classes=row.classes,
        budget=row.budget and budget_in(phase, final.measurement, final.robot_ms),
    )


def _submissions(db: Db, finals: Iterable[Candidate]) -> dict[int, Submission]:
    """By team."""
    query = select(Submission).where(Submission.id.in_([final.submission_id for final in finals]))
    found = db.scalars(query.options(selectinload(Submission.jobs).selectin_polymorphic([Run])))
    return {submission.team_id: submission for submission in found if submission.team_id}


def _fingerprints(db: Db, finals: Iterable[Candidate]) -> dict[str, NDArray[np.uint64]]:
    found = db.execute(
        select(Team.name, Evaluation.fingerprint)
        .select_from(Evaluation)
        .join(Evaluation.submission)
        .join(Submission.team)
        .where(Evaluation.id.in_([final.evaluation_id for final in finals]))
        .order_by(Team.name_key)
    )
    return {name: np.frombuffer(hashes or b"", "<u8") for name, hashes in found}


def _disqualified(db: Db, phase: Phase) -> dict[int | None, list[tuple[int, str]]]:
    by_team = defaultdict(list)
    query = select(Submission).where(
        Submission.phase_id == phase.id, Submission.disqualified_for.is_not(None)
    )
    for submission in db.scalars(query.order_by(Submission.id)):
        by_team[submission.team_id].append((submission.id, submission.disqualified_for or ""))
    return by_team
