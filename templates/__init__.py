"""Jinja pages, their static files, and the filters and charts that they use."""

import shlex
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from evaluator.budget.flop_count import format_flops
from evaluator.sandbox.kinds import name_kinds
from templates import charts, wording

FOLDER = Path(__file__).parent


def equip(environment: Environment) -> Environment:
    """Adds what the templates call, to Flask's environment and to a stand-alone one alike."""
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(
        percent=wording.percent,
        points=wording.points,
        span=wording.span,
        outer_span=wording.outer_span,
        figure=wording.figure,
        count=wording.count,
        counted=wording.counted,
        flops=format_flops,
        milliseconds=wording.milliseconds,
        utc=wording.utc,
        paragraphs=wording.paragraphs,
        with_code=wording.with_code,
        shell=shlex.quote,
        by_key=lambda metrics: {metric.key: metric for metric in metrics},
    )
    environment.globals.update(charts=charts, kinds=name_kinds)
    return environment


def standalone_environment() -> Environment:
    """For files that are read without a server."""
    return equip(Environment(loader=FileSystemLoader(FOLDER), autoescape=True))
