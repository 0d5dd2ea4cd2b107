"""Sets the demo's competition up, serves it, and plays its example teams."""

import io
import itertools
import secrets
import shlex
import signal
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import click

from evaluator.tracks import get_track
from reference_models.shipped import small_detector_path
from server.accounts import teams, tokens, users
from server.audit.services import COMMAND_LINE
from server.competition import applying
from server.database import Db
from server.jobs.waiting import wait_until_ended
from server.operations import children
from server.operations.serving import serving
from server.settings import Settings
from server.site import Site
from server.submissions.references import enter_reference
from torsobench import api_client
from torsobench.demo_phases import EXAMPLES, FIRST_PHASE, MODELS_PHASE, MODELS_SPLIT, RULES, SPLITS, TEAMS

USUAL_PORT = 8000
YOUR_TEAM = list(TEAMS)[-1]


def run_demo(port: int | None) -> None:
    # Also while it sets up, a request to stop must remove the folder and the child processes.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="torsobench-demo-") as name:
        folder = Path(name)
        settings = Settings(folder / "data")
        _say("Starting. The first start compiles the scoring code, which takes a little longer.")
        with (
            _drawing_splits(folder) as drawn,
            (folder / "server.log").open("w") as log,
            serving(settings, port=_free_port() if port is None else port, log_file=log) as url,
            Site.open(settings).db() as db,
        ):
            _say("Drawing synthetic scenes.")
            list(drawn)
            _apply_rules(db, folder)
            password = secrets.token_urlsafe(9)
            team_tokens = _add_people(db, password)
            _say("Entering the example teams.")
            _enter_examples(folder, url, team_tokens)
            _enter_small_detector(db, folder)
            _show_how_to_play(folder, url, team_tokens[YOUR_TEAM], password)
            children.wait_for_stop_signal()


def _say(text: str) -> None:
    click.echo(text, err=True)


def _free_port() -> int:
    try:
        socket.create_server(("127.0.0.1", USUAL_PORT)).close()
    except OSError:
        return 0
    return USUAL_PORT


@contextmanager
def _drawing_splits(folder: Path) -> Iterator[Iterator[object]]:
    """It goes on while the server starts. Run through what it gives to wait for the end."""
    pool = ThreadPoolExecutor(2)
    try:
        yield pool.map(lambda split: SPLITS[split](folder / split), SPLITS)
    finally:
        pool.shutdown(cancel_futures=True)


def _apply_rules(db: Db, folder: Path) -> None:
    (folder / "competition.toml").write_text(RULES)
    applying.apply(db, applying.plan(RULES.encode(), "competition.toml", folder), COMMAND_LINE)


def _add_people(db: Db, password: str) -> dict[str, str]:
    added = {name: teams.add_team(db, name, COMMAND_LINE) for name in TEAMS}
    users.add_user(db, "demo", password, added[YOUR_TEAM], COMMAND_LINE)
    users.add_user(db, "organizer", password, None, COMMAND_LINE)
    return {name: tokens.issue_token(db, team, "demo", COMMAND_LINE) for name, team in added.items()}


def _enter_examples(folder: Path, url: str, team_tokens: dict[str, str]) -> None:
    seeds = itertools.count()
    for team, skills in TEAMS.items():
        with api_client.connect(url, team_tokens[team]) as client:
            # All are sent first, so that one is scored while the next is made.
            sent = []
            for examples in EXAMPLES:
                for skill in skills if examples.phase == FIRST_PHASE else skills[-1:]:
                    file = io.BytesIO(examples.make(folder / examples.split, skill, next(seeds)))
                    sent.append(api_client.upload(client, examples.phase, examples.file_name, file, None))
            for submission in sent:
                if (ended := api_client.await_end(client, submission))["status"] != "scored":
                    raise click.ClickException(f"An example was not scored: {ended['error']['message']}")


def _enter_small_detector(db: Db, folder: Path) -> None:
    from evaluator.sandbox.sandbox import Sandbox
    from evaluator.sandbox.settings import Settings as SandboxSettings
    from server.runs.running import why_no_models

    entry, note = small_detector_path(), "Trained on synthetic scenes. Run in the sandbox."
    if reason := why_no_models():
        _say(f"This demo cannot take models. {reason}")
        track = get_track("detection")
        located = track.read_split(folder / MODELS_SPLIT)
        frames = track.models.frames(located.split, located.image_files())
        with Sandbox.at_home(SandboxSettings.from_environment()).prepare(entry, entry.name) as model:
            entry = model.run(
                frames, None, folder / "small-detector.json", key=b"", onnx_only=False
            ).predictions
        note = (
            "Trained on synthetic scenes. Run locally, outside the sandbox, and entered as its predictions."
        )
    wait_until_ended(db, enter_reference(db, MODELS_PHASE, entry, "Small detector", note), 60)
    db.release()


def _show_how_to_play(folder: Path, url: str, token: str, password: str) -> None:
    examples = next(examples for examples in EXAMPLES if examples.phase == FIRST_PHASE)
    file = folder / examples.file_name
    file.write_bytes(examples.make(folder / examples.split, 0.85, 1000))
    target = f"{url}/api/v1/phases/{FIRST_PHASE}/submissions?wait=30"
    click.echo(
        f"\nThe demo is running at {url}\n"
        f"Leaderboard: {url}/phases/{FIRST_PHASE}/leaderboard\n"
        f"Sign in as demo (a team) or as organizer, with the password {password}\n"
        "\nSubmit a prediction file:\n\n"
        f'curl -H "Authorization: Bearer {token}" -F {shlex.quote(f"file=@{file}")} "{target}"\n'
        "\nAll its data is synthetic, and goes when you stop it with Ctrl+C."
    )
