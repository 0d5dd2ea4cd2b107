"""`torsobench submit`."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click

from evaluator.errors import Refused
from evaluator.text import printable
from torsobench.options import classes_option, json_option
from torsobench.progress_bar import transient_progress


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--phase", required=True, metavar="PHASE", help="The phase to enter.")
@click.option("--wait", is_flag=True, help="Wait for the result and print the scorecard.")
@classes_option
@json_option("the server's answer")
@click.option(
    "--url",
    metavar="URL",
    envvar="TORSOBENCH_URL",
    show_envvar=True,
    required=True,
    help="The server's address.",
)
@click.option(
    "--token",
    metavar="TOKEN",
    envvar="TORSOBENCH_TOKEN",
    show_envvar=True,
    required=True,
    help="Your team's token.",
)
def submit(
    file: Path, phase: str, wait: bool, classes: str | None, as_json: bool, url: str, token: str
) -> None:
    """Upload FILE, which holds predictions or a model. A folder is zipped first."""
    from rich.console import Console

    from torsobench import api_client

    with api_client.connect(url, token) as client:
        with _opened(file) as (name, content), _with_progress(content) as reader:
            submission = api_client.upload(client, phase, name, reader, classes)
        click.echo(printable(f"Submission {submission['id']}: {submission['url']}", 500), err=as_json)
        if wait:
            with Console(stderr=True).status("Waiting for the result"):
                submission = api_client.await_end(client, submission)
    if as_json:
        click.echo(json.dumps(submission))
    elif submission["status"] == "scored":
        _print_result(submission)
    elif submission["status"] == "rejected":
        _print_practice_log(submission["practice_log"])
    _fail_unless_sound(submission)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_file():
        with path.open("rb") as file:
            yield path.name, file
        return
    with tempfile.TemporaryFile() as copy:
        if path.is_dir():
            _zip_folder(path, copy)
        else:  # A pipe could not be sent a second time.
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield (f"{path.resolve().name}.zip" if path.is_dir() else path.name), copy


def _zip_folder(folder: Path, target: IO[bytes]) -> None:
    """Without times or permissions, so that the server knows the same files when they come again."""
    from evaluator.predictions.unpacking import folder_files

    files = folder_files(folder, str(folder))
    if not files:
        raise Refused(f"{folder} holds no files. Give the folder with your predictions.")
    with zipfile.ZipFile(target, "w") as archive:
        for relative, path in files:
            entry = zipfile.ZipInfo(relative)
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.create_system = 0
            entry.file_size = path.stat().st_size
            try:
                source = path.open("rb")
            except OSError as error:
                raise Refused(f"{path} cannot be read: {error.strerror}.") from None
            with source, archive.open(entry, "w") as packed:
                shutil.copyfileobj(source, packed)


@contextmanager
def _with_progress(file: Any) -> Iterator[IO[bytes]]:
    from rich.progress import DownloadColumn

    with transient_progress(DownloadColumn()) as bar:
        yield bar.wrap_file(file, file.seek(0, 2), description="Uploading")


def _print_result(submission: dict[str, Any]) -> None:
    import msgspec

    from evaluator.budget.verdict import Budget
    from torsobench.budget_table import print_budget
    from torsobench.scorecard_table import print_scorecard

    for part, card in submission["scores"].items():
        click.echo(f"\nThe {printable(part)} part\n")
        print_scorecard(card)
    budget = msgspec.convert(submission["budget"], Budget) if submission["budget"] else None
    if budget and budget.median_ms is not None:
        print_budget(budget)
    elif budget and budget.limits:  # A file has no timings, and in a phase with a budget that matters.
        click.echo(printable(f"Budget: {budget.verdict}. {' '.join(budget.reasons)}", 2000))


def _print_practice_log(log: str | None) -> None:
    if log:
        lines = (printable(line.expandtabs(), 500) for line in log.splitlines())
        click.echo("\n".join(["What the model printed:", *lines]), err=True)


def _fail_unless_sound(submission: dict[str, Any]) -> None:
    status = submission["status"]
    if status in ("queued", "running", "scored"):
        return
    message = printable((submission["error"] or {}).get("message") or f"The submission was {status}.", 4000)
    raise Refused(message) if status == "rejected" else click.ClickException(message)
