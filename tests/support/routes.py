"""Who may use each route, and when. A route without a line here fails the tests of permissions."""

import io
from dataclasses import dataclass, field

from tests.support.people import PASSWORD

NOBODY, RIVAL, OWNER, ORGANIZER = ROLES = ("nobody", "another team", "the owner", "an organizer")
TEAMS, SIGNED_IN, INSIDERS = (RIVAL, OWNER), (RIVAL, OWNER, ORGANIZER), (OWNER, ORGANIZER)
STAGES = ("open", "closed", "revealed")

# The owner's submissions in tests.support.season. The best is a model, and so is the spare.
SPARE, BEST, BROKEN_BY_US, DISQUALIFIED, RIVALS, QUEUED = range(1, 7)
IDLE_TEAM = 3


@dataclass(frozen=True)
class Route:
    """`allowed` succeed in the stages `during`. Everybody else is refused, and changes nothing."""

    name: str
    """The method and the endpoint."""
    allowed: tuple
    during: tuple = STAGES
    revealed: tuple | None = None
    """Who succeeds after the reveal, if they are others."""
    url: dict = field(default_factory=dict)
    """Parts of the path or the query. Others come from `Season.values`."""
    send: dict = field(default_factory=dict)
    """The form or, for a PUT, the JSON. A function is called with the season."""

    @property
    def method(self):
        return self.name.split()[0]

    @property
    def endpoint(self):
        return self.name.split()[1]

    def succeeds(self, role, stage):
        if stage == "revealed" and self.revealed is not None:
            return role in self.revealed
        return stage in self.during and role in self.allowed


def views_of_the_board(endpoint, **url):
    return [
        Route(f"GET {endpoint}", ROLES, url=url),
        Route(f"GET {endpoint}", ROLES, url=url | {"class": "robot", "metric": "iou"}),
        Route(f"GET {endpoint}", (ORGANIZER,), revealed=ROLES, url=url | {"part": "private"}),
    ]


def for_organizers(name, during=STAGES, **options):
    method, endpoint = name.split()
    return Route(f"{method} organizer.{endpoint}", (ORGANIZER,), during, **options)


OPEN, UNREVEALED, REVEALED = ("open",), ("open", "closed"), ("revealed",)
UPLOAD = {"file": lambda _: (io.BytesIO(b"[]"), "empty.json")}
NEW_PASSWORD = {"new_password": PASSWORD, "repeated": PASSWORD}
CERTAIN, REASON = {"certain": "1"}, {"reason": "A test"}

ROUTES = [
    Route("GET static", ROLES, url={"filename": "site.css"}),
    Route("GET health.healthz", ROLES),
    Route("GET get_openapi", ROLES),
    Route("GET guides.curl_lines", ROLES),
    Route("GET guides.api_reference", ROLES),
    # Phases
    Route("GET competition.home", ROLES),
    Route("GET competition.phase", ROLES),
    Route("GET dataset.show", (ORGANIZER,)),
    Route("GET competition_api.list_phases", ROLES),
    Route("GET competition_api.get_phase", ROLES),
    Route("GET competition_api.get_image_list", ()),
    Route("GET competition_api.get_image_list", SIGNED_IN, url={"slug": "files"}),
    Route("GET competition_api.get_images", ()),
    Route("GET competition_api.get_images", SIGNED_IN, url={"slug": "files"}),
    # Boards
    *views_of_the_board("leaderboard.board"),
    *views_of_the_board("leaderboard_api.get_leaderboard"),
    *views_of_the_board("leaderboard_api.get_leaderboard_csv"),
    *views_of_the_board("leaderboard.compare", a=BEST, b=RIVALS),
    *views_of_the_board("leaderboard_api.get_comparison", a=BEST, b=RIVALS),
    Route("GET leaderboard.compare", INSIDERS, url={"a": SPARE, "b": RIVALS}),
    Route("GET leaderboard_api.get_comparison", INSIDERS, url={"a": SPARE, "b": RIVALS}),
    Route("GET leaderboard_api.get_final_entry", TEAMS),
    Route("PUT leaderboard_api.choose_final_entry", (OWNER,), OPEN, send={"submission": SPARE}),
    Route("POST submissions.choose_final", (OWNER,), OPEN),
    Route("POST submissions.clear_final", TEAMS, OPEN),
    # Submissions
    Route("GET submissions.own", TEAMS),
    Route("GET submissions_api.list_submissions", TEAMS),
    Route("GET submissions_api.get_quota", TEAMS),
    Route("POST submissions.upload", TEAMS, OPEN, send=UPLOAD),
    Route("POST submissions_api.create_submission", TEAMS, OPEN, send=UPLOAD),
    Route("GET submissions.show", INSIDERS),
    Route("GET submissions.show", INSIDERS, url={"submission_id": DISQUALIFIED}),
    Route("GET submissions.show", INSIDERS, url={"submission_id": BROKEN_BY_US}),
    Route("GET submissions.show", (ORGANIZER,), revealed=INSIDERS, url={"part": "private"}),
    Route("GET submissions_api.get_submission", INSIDERS),
    Route("GET submissions_api.get_submission", INSIDERS, url={"submission_id": DISQUALIFIED}),
    Route("POST submissions.cancel", (OWNER,), OPEN, url={"submission_id": QUEUED}),
    Route("POST submissions_api.cancel_submission", (OWNER,), OPEN, url={"submission_id": QUEUED}),
    Route("GET images.worst", (ORGANIZER,)),
    Route("GET images.image", (ORGANIZER,), url={"number": 1}),
    # Reports
    *(
        Route(f"GET {endpoint}", (ORGANIZER,), revealed=SIGNED_IN)
        for endpoint in (
            "reports.show",
            "reports_api.get_report",
            "reports_api.get_report_csv",
            "reports_api.get_report_html",
            "reports_api.get_report_pdf",
        )
    ),
    Route("GET reports.rulings", (ORGANIZER,)),
    Route(
        "POST reports.rule",
        (ORGANIZER,),
        send={"kind": "robot_time", "submission": BEST, "robot_ms": 9, **REASON},
    ),
    Route("POST reports.issue", (ORGANIZER,), REVEALED, send=CERTAIN),
    # Accounts
    Route("GET accounts.sign_in", ROLES),
    Route("POST accounts.sign_in", ROLES, send={"name": "ada", "password": PASSWORD}),
    Route("POST accounts.sign_in_with_token", ROLES, send={"token": lambda season: season.owner.token}),
    Route("POST accounts.sign_out", ROLES),
    Route("GET accounts.welcome", ROLES),
    Route("POST accounts.welcome", ROLES, send={"name": "new", **NEW_PASSWORD}),
    Route("GET accounts.register", ()),
    Route("POST accounts.register", (), send={"name": "new", "team": "New", **NEW_PASSWORD}),
    Route("GET accounts.change_password", SIGNED_IN),
    Route("POST accounts.change_password", SIGNED_IN, send={"password": PASSWORD, **NEW_PASSWORD}),
    Route("GET accounts.team", TEAMS),
    Route("POST accounts.invite_member", TEAMS),
    Route("POST accounts.withdraw_link", INSIDERS),
    Route("POST accounts.issue_token", SIGNED_IN, send={"token_name": "CI"}),
    Route("POST accounts.revoke_token", INSIDERS),
    Route("POST accounts.remove_user", INSIDERS),
    # Organizers
    for_organizers("GET queue.overview"),
    for_organizers("POST queue.retry", UNREVEALED),
    for_organizers("GET phases.index"),
    for_organizers("GET phases.show"),
    for_organizers(
        "POST phases.extend", UNREVEALED, send={"team": "Falcons", "closes": "2031-01-01T00:00Z", **REASON}
    ),
    for_organizers("POST phases.rescore"),
    for_organizers("POST phases.reveal", ("closed",), send=CERTAIN),
    for_organizers("POST phases.release", REVEALED, send=CERTAIN),
    for_organizers("GET submissions.index"),
    for_organizers("GET submissions.show"),
    for_organizers("GET submissions.download_file"),
    for_organizers("GET submissions.download_answers"),
    for_organizers("POST submissions.disqualify", send=REASON),
    for_organizers("POST submissions.reinstate", url={"submission_id": DISQUALIFIED}, send=REASON),
    for_organizers("POST submissions.release", REVEALED, send=CERTAIN),
    for_organizers("GET people.index"),
    for_organizers("GET people.team"),
    for_organizers("POST people.add_team", send={"team": "New"}),
    for_organizers("POST people.rename_team", send={"team": "New"}),
    for_organizers("POST people.remove_team", url={"team_id": IDLE_TEAM}, send=CERTAIN),
    for_organizers("POST people.invite_member"),
    for_organizers("POST people.invite_team"),
    for_organizers("POST people.invite_organizer"),
    for_organizers("POST people.issue_token", send={"token_name": "CI"}),
    for_organizers("POST people.offer_reset"),
    for_organizers("GET rules.edit"),
    for_organizers("POST rules.submit", send={"text": lambda season: season.rules}),
    for_organizers("GET storage.index"),
    for_organizers("POST storage.prune", send={"days": "9999", **CERTAIN}),
    for_organizers("GET audit.index"),
]
