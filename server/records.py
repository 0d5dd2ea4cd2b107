"""Imports every table, so that relationships resolve and migrations see them all."""

from server.accounts import models as accounts
from server.audit import models as audit
from server.columns import Record
from server.competition import models as competition
from server.jobs import models as jobs
from server.leaderboard import models as leaderboard
from server.reports import models as reports
from server.submissions import models as submissions

__all__ = ["Record", "accounts", "audit", "competition", "jobs", "leaderboard", "reports", "submissions"]
