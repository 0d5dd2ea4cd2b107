"""Who gave the recordings, and how a donor team does on the others' alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from evaluator.scorecard import plain_scores
from evaluator.scorecard_types import Scores
from evaluator.splits.selection import groupings
from server.accounts.models import Team
from server.accounts.names import name_key
from server.competition import loaded
from server.competition.models import Round
from server.database import Db
from server.reports.document import Donor
from server.submissions import scoring
from server.submissions.models import Part, Submission

DONOR_KEY = "donor"


def donors_of(
    db: Db, round_: Round, part: Part, teams: Sequence[Team], finals: Mapping[int, Submission]
) -> list[Donor]:
    """`finals` holds each team's final entry, by the team's id."""
    version = loaded.load(db, round_.version)
    grouping = groupings(version.split.images).get(DONOR_KEY)
    if grouping is None:
        return []
    spellings = defaultdict(list)
    for position, name in enumerate(grouping.values):
        spellings[name_key(name)].append(position)
    spellings.pop("", None)
    selected, deciding = version.selected(round_.basis), version.parts(round_.basis)[part]
    by_key = {team.name_key: team for team in teams}
    donors = []
    for key, positions in sorted(spellings.items()):
        own, team = selected & np.isin(grouping.rows, positions), by_key.get(key)
        if not own.any():
            continue
        others, without = deciding & ~own, None
        classes_without: dict[str, Scores] = {}
        if team and team.id in finals and others.any():
            entry = scoring.Entry.of(db, finals[team.id], round_)
            without, classes_without = plain_scores(
                entry.track, version.split, entry.judge(entry.read()), others, round_.basis.classes
            )
        donors.append(
            Donor(
                name=team.name if team else grouping.values[positions[0]].strip(),
                is_team=team is not None,
                images=int(own.sum()),
                deciding_images=int((own & deciding).sum()),
                without=without,
                classes_without=classes_without,
            )
        )
    return donors
