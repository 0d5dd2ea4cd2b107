"""A competition with one of everything, and a person in each role."""

from datetime import UTC, datetime, timedelta

from server.jobs import claims
from server.jobs.models import PREDICTIONS_QUEUE
from tests.support import routes
from tests.support.labels import make_labels, predict, write_labels
from tests.support.measured import submit_measured
from tests.support.people import Browser, add_user, member, organizer, secret_in

CLOSES = datetime(2030, 6, 1, tzinfo=UTC)
RULES = f"""
name = "Test cup"
splits.hidden.path = "hidden"
splits.shown.path = "shown"
[phases.main]
split = "hidden"
accepts = ["predictions", "onnx"]
profile = "nao-v6"
daily_limit = 20
closes = {CLOSES.isoformat()}
[phases.files]
split = "shown"
publish_images = true
"""


def fail_on_our_side(cup):
    """Ends the next scoring as one that the server could not finish, and returns its job's id."""
    with cup.site.db() as db:
        claim = claims.claim_next(db, [PREDICTIONS_QUEUE], "a test")
        claims.fail_past_limit(db, claim, "too much memory")
    return claim.job_id


class Season:
    """It starts in the stage "open", and the clock stands still."""

    def __init__(self, cup, travel, rules=RULES):
        self.cup, self.travel, self.rules = cup, travel, rules
        travel(CLOSES - timedelta(days=10))
        self.labels = write_labels(cup.folder / "hidden", make_labels(), with_images=True)
        write_labels(cup.folder / "shown", make_labels(20, seed=1), with_images=True)
        cup.apply(rules)
        self.owner, self.rival = cup.add_team("Falcons"), cup.add_team("Owls")
        cup.add_team("Idlers")
        self.olga = organizer(cup)
        self.browsers = {
            routes.NOBODY: Browser(cup.app),
            routes.RIVAL: member(cup, self.rival, "rita"),
            routes.OWNER: member(cup, self.owner, "ada"),
            routes.ORGANIZER: self.olga,
        }
        self.headers = {
            routes.NOBODY: {},
            routes.RIVAL: self.rival.headers,
            routes.OWNER: self.owner.headers,
            routes.ORGANIZER: {
                "Authorization": f"Bearer {secret_in(self.olga.post('/tokens', token_name='test'))}"
            },
        }
        invitation = secret_in(self.browsers[routes.OWNER].post("/team/invitations"))
        self.values = {
            "slug": "main",
            "submission_id": routes.BEST,
            "job_id": self._enter(),
            "team_id": 1,
            "token_id": 1,
            "link_id": 1,
            "user_id": add_user(cup.site, "teammate", "Falcons"),
            "secret": invitation.rpartition("/")[2],
        }

    def _enter(self):
        for skill in (0.5, 0.9):
            submit_measured(self.owner, predict(self.labels, skill), p95_ms=1, flops=1000)
        self.owner.upload(predict(self.labels, 0.1))
        failed_job = fail_on_our_side(self.cup)
        self.owner.submit(predict(self.labels, 1))
        self.olga.post(f"/organizer/submissions/{routes.DISQUALIFIED}/disqualify", reason="Too good")
        self.rival.submit(predict(self.labels, 0.7))
        assert self.owner.upload(predict(self.labels, 0.2)).json["id"] == routes.QUEUED
        return failed_job

    def close(self):
        self.cup.work()
        self.travel(CLOSES + timedelta(seconds=1))

    def reveal(self):
        self.close()
        response = self.olga.post("/organizer/phases/main/reveal", certain="1")
        assert response.status_code == 303, response.text

    def path(self, route):
        rule = next(self.cup.app.url_map.iter_rules(route.endpoint))
        values = {name: self.values[name] for name in rule.arguments - route.url.keys()} | route.url
        return self.cup.app.url_map.bind("").build(route.endpoint, values, route.method)

    def request(self, role, route, csrf_token=None):
        """With the role's token on the API, and with its cookie on a page."""
        path = self.path(route)
        sent = {key: value(self) if callable(value) else value for key, value in route.send.items()}
        if path.startswith("/api/"):
            client, options = self.cup.visitor(), {"headers": self.headers[role]}
        else:
            client, options = self.browsers[role].client, {}
            sent |= {"csrf_token": csrf_token} if csrf_token else {}
        if route.method != "GET":
            options["json" if route.method == "PUT" else "data"] = sent
        return client.open(path, method=route.method, buffered=True, **options)
