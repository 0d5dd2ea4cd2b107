from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.errors import Refused
from torsobench.admin_site import naming_lost_files
from torsobench.output_files import check_output, writing

if TYPE_CHECKING:
    from server.database import Db
    from server.reports.services import Found

SUFFIXES = ("html", "pdf", "csv", "json")


@click.command()
@click.argument("phase")
@click.option(
    "--format",
    "suffix",
    type=click.Choice(SUFFIXES, case_sensitive=False),
    help="By default that of the output's suffix, or else html.",
)
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write it to this file, and not to standard output.",
)
@click.option("--team", metavar="NAME", help="Only this team's own page.")
@click.option("--number", type=int, help="This issued report, and not the latest.")
@click.option("--provisional", is_flag=True, help="The facts as they are now, though a report was issued.")
@click.option("--issue", is_flag=True, help="Number and freeze the facts as they are now.")
@click.option(
    "--verify", is_flag=True, help="Check its files and recompute its scores. Exits with 1 on a difference."
)
def report(
    phase: str,
    suffix: str | None,
    output: Path | None,
    team: str | None,
    number: int | None,
    provisional: bool,
    issue: bool,
    verify: bool,
) -> None:
    """Write, issue or verify a phase's qualification report.

    It is the latest that was issued or, until then, a provisional one. With --issue or --verify, it is
    written only if --output or --format asks for that.
    """
    from server.accounts.teams import find_team
    from server.audit.services import COMMAND_LINE
    from server.competition.services import find_phase
    from server.reports import services
    from server.reports.formats import FORMATS
    from server.reports.team_page import team_page
    from server.site import Site

    if issue and (number is not None or provisional):
        raise click.UsageError(
            "--issue makes a new report, so it goes with neither --number nor --provisional."
        )
    writes = bool(suffix or output or not (issue or verify))
    suffix = suffix or _suffix_of(output)
    _require_a_place(output, suffix)
    with Site.open().db() as db, naming_lost_files(db):
        wanted, one_team = find_phase(db, phase), find_team(db, team) if team else None
        if issue:
            number = services.issue(db, wanted, COMMAND_LINE).number
            click.echo(f"Report {number} of phase {phase} is issued.", err=writes)
        found = services.find_report(db, wanted, number, provisional=provisional)
        shown = team_page(found.report, one_team) if one_team else found.report
        if verify and not _verify(db, found._replace(report=shown), to_stderr=writes and not output):
            sys.exit(1)
        if changes := services.changes_since(db, wanted, found.report):
            click.echo(f"Note: {changes} See --provisional and --issue.", err=True)
    if writes:
        _write(FORMATS[suffix].render(shown), output)


def _suffix_of(output: Path | None) -> str:
    suffix = output.suffix.lower().removeprefix(".") if output else "html"
    if suffix not in SUFFIXES:
        raise Refused(
            f"{output}: its suffix names no format. Add --format with one of: {', '.join(SUFFIXES)}."
        )
    return suffix


def _require_a_place(output: Path | None, suffix: str) -> None:
    """Before anything is issued."""
    if output:
        check_output(output)
    if not output and suffix == "pdf" and sys.stdout.isatty():
        raise Refused("A terminal cannot show a PDF. Add --output report.pdf.")


def _write(data: bytes, output: Path | None) -> None:
    if output is None:
        click.echo(data, nl=False)
        return
    with writing(output):
        output.write_bytes(data)
    click.echo(f"Wrote {output}.", err=True)


def _verify(db: Db, found: Found, *, to_stderr: bool) -> bool:
    from server.reports.verification import TOLERANCE, verify

    findings = []
    for finding in verify(db, found.report, found.round):
        findings.append(finding)
        for line in finding.differences or ["agrees"]:
            click.echo(f"{finding.subject}: {line}", err=to_stderr)
    name = f"Report {found.report.number}" if found.report.number else "The provisional report"
    if count := sum(len(finding.differences) for finding in findings):
        click.echo(f"{name} is NOT verified. Differences: {count:,}.", err=True)
        return False
    figures = sum(finding.figures for finding in findings)
    recomputed = {metric for finding in findings for metric in finding.metrics}
    summary = (
        f"{name} is verified: its files have their hashes, and {figures:,} scores agree to {TOLERANCE:g}."
    )
    others = [label for metric, label in found.report.rules.metrics.items() if metric not in recomputed]
    click.echo(summary + (f" Not recomputed: {', '.join(others)}." if others else ""), err=to_stderr)
    return True
