"""A competition in this process, driven as its users drive it."""

import io
import json
from typing import ClassVar

from jinja2 import BytecodeCache

from server.accounts import teams, tokens
from server.app import create_app
from server.competition import applying
from server.jobs import claims, execution
from server.jobs.models import Job

DEFAULT_RULES = """
name = "Test cup"
[splits.hidden]
path = "hidden"
[phases.main]
split = "hidden"
"""


class CompiledTemplates(BytecodeCache):
    """Spares each test's application the compiling."""

    known: ClassVar = {}

    def load_bytecode(self, bucket):
        bucket.code = self.known.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self.known[bucket.key, bucket.checksum] = bucket.code


class Cup:
    """`folder` is where the rules' paths start."""

    def __init__(self, site, folder):
        self.site, self.folder = site, folder
        self.app = create_app(site)
        self.app.jinja_env.bytecode_cache = CompiledTemplates()

    def apply(self, text=DEFAULT_RULES):
        with self.site.db() as db:
            return applying.apply(db, applying.plan(text.encode(), "competition.toml", self.folder), "a test")

    def visitor(self):
        return self.app.test_client()

    def add_team(self, name="Falcons"):
        with self.site.db() as db:
            team = teams.add_team(db, name, "a test")
            return TeamClient(self, name, tokens.issue_token(db, team, "test", "a test"))

    def work(self, limit=1000):
        """Does queued jobs as a worker would, and says how many."""
        with self.site.db() as db:
            for done in range(limit):
                queues = [queue for (queue,) in db.query(Job.queue).distinct()]
                claim = claims.claim_next(db, queues, "a test")
                if claim is None:
                    return done
                execution.execute(db, claim)
        return limit

    def board(self, phase="main", **query):
        return self.visitor().get(f"/api/v1/phases/{phase}/leaderboard", query_string=query).json


class TeamClient:
    def __init__(self, cup, name, token):
        self.cup, self.name, self.token = cup, name, token
        self.headers = {"Authorization": f"Bearer {token}"}

    def request(self, method, path, **options):
        return self.cup.app.test_client().open(path, method=method, headers=self.headers, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def upload(self, content, phase="main", name="predictions.json", query="", **form):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        form["file"] = (io.BytesIO(data), name)
        return self.request("POST", f"/api/v1/phases/{phase}/submissions{query}", data=form)

    def submit(self, content, phase="main", **options):
        """Uploads, lets the worker do its job, and returns the submission."""
        response = self.upload(content, phase, **options)
        assert response.status_code == 202, response.text
        self.cup.work()
        return self.submission(response.json["id"])

    def submission(self, submission_id):
        return self.get(f"/api/v1/submissions/{submission_id}").json
