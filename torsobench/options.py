"""Options that several commands take, so that each reads and works alike in all of them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from evaluator.tracks import DEFAULT_TRACK, track_names

Command = TypeVar("Command", bound=Callable[..., Any])


def json_option(what: str = "the result") -> Callable[[Command], Command]:
    return click.option("--json", "as_json", is_flag=True, help=f"Print {what} as JSON.")


def split_option(*, required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "--split",
        "split_path",
        required=required,
        metavar="SPLIT",
        type=click.Path(exists=True, path_type=Path),
        help="A labels file or the split's folder, with the images.",
    )


classes_option = click.option(
    "--classes", metavar="LIST", help="Your class order from 0 (ball,robot) or numbers (1=ball,2=robot)."
)
profile_option = click.option(
    "--profile",
    "profile_name",
    default="nao-v6",
    show_default=True,
    metavar="PROFILE",
    help="A built-in hardware profile, a TOML file with a profile's keys, or none.",
)
track_option = click.option(
    "--track",
    "track_name",
    default=DEFAULT_TRACK,
    show_default=True,
    metavar="TRACK",
    help=f"One of {', '.join(track_names())}.",
)
