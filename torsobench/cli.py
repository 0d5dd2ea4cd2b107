"""The `torsobench` command. A command's module is imported only when it is called."""

import gc
import importlib
from typing import Any

import click

from evaluator.errors import Refused

COMMANDS = {
    "demo": "Start a competition with synthetic data and example teams.",
    "score": "Score predictions against labels.",
    "check": "Validate predictions without labels, as the server will.",
    "flops": "Count a network's FLOPs and parameters.",
    "run": "Run a model on a split: scores, timing and the budget verdict.",
    "probe": "Time the probe network that calibrates the budget.",
    "submit": "Upload predictions or a model to a server.",
    "serve": "Run the competition server.",
    "worker": "Score submissions and run models.",
    "admin": "Set up and look after a competition.",
    "report": "Write, issue or verify a qualification report.",
    "baseline": "Train, export and run the reference models.",
    "split": "Make and inspect splits.",
}


class RefusedInput(click.ClickException):
    exit_code = 2


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"torsobench.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as refusal:
            raise RefusedInput(str(refusal)) from None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="torsobench")
@click.pass_context
def main(context: click.Context) -> None:
    """A competition server for RoboCup soccer vision."""
    # Full collections would take half the time of a command that holds a large labels file.
    # One that runs for weeks needs them, or keeps its garbage.
    gc.set_threshold(10_000, 10, 10 if context.invoked_subcommand in ("serve", "worker") else 1000)
