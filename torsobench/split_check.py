"""`torsobench split check`."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evaluator.text import printable
from torsobench.options import json_option
from torsobench.progress_bar import progress_bar

if TYPE_CHECKING:
    from curation.checking.whole import Checked

_SHOWN_OF_A_KIND = 10


@click.command()
@click.argument("split", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--public-fraction",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.3,
    show_default=True,
    help="As in competition.toml, for judging whether each part has enough labels.",
)
@json_option("every finding")
def check(split: Path, public_fraction: float, as_json: bool) -> None:
    """Find the faults in the labels, images and masks of SPLIT. Exits with 1 if any is an error."""
    from curation.checking.whole import check_split

    with progress_bar("Reading files") as advance:
        checked = check_split(split, public_fraction, advance)
    errors = sum(finding.severity == "error" for finding in checked.findings)
    counts = {"errors": errors, "warnings": len(checked.findings) - errors}
    if as_json:
        findings = [{"severity": finding.severity} | finding._asdict() for finding in checked.findings]
        click.echo(json.dumps(checked._asdict() | counts | {"findings": findings}))
    else:
        _print_findings(checked)
        figures = {"images": checked.images, "labels": checked.labels} | counts
        click.echo(", ".join(f"{n:,} {what if n != 1 else what[:-1]}" for what, n in figures.items()) + ".")
    if errors:
        raise SystemExit(1)


def _print_findings(checked: Checked) -> None:
    from curation.checking.findings import ERRORS, WARNINGS

    for kind, group in itertools.groupby(checked.findings, lambda finding: finding.kind):
        findings = list(group)
        heading = f"{findings[0].severity.capitalize()}: {(ERRORS | WARNINGS)[kind]} ({len(findings):,})"
        click.secho(heading, fg="red" if kind in ERRORS else "yellow", bold=True)
        for mend, alike in itertools.groupby(findings[:_SHOWN_OF_A_KIND], lambda finding: finding.mend):
            for finding in alike:
                click.echo("  " + printable(": ".join(filter(None, (finding.image, finding.cause))), 600))
            click.echo(f"  Mend: {printable(mend, 600)}")
        if len(findings) > _SHOWN_OF_A_KIND:
            click.echo(f"  --json lists the other {len(findings) - _SHOWN_OF_A_KIND:,}.")
        click.echo()
    if checked.unscored:
        click.echo(
            "Not scored: " + ", ".join(f"{kind} ({n:,})" for kind, n in checked.unscored.items()) + "."
        )
