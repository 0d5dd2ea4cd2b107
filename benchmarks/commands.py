"""Every command as a whole process, on small and large synthetic inputs, and each one's --help.

Bytecode and compiled code are warm if the benchmark has run before. Each line runs once, so the figures are
rough. Training takes two steps. A group takes up to two minutes, and --group chooses among them.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from benchmarks.command_lines import GROUPS, LEFT_OUT, Group, Line
from benchmarks.processes import TORSOBENCH, run
from torsobench import cli

FINDINGS = ("split check", "split overlap", "admin doctor")
"""These exit with 1 if they have something to tell."""


def names_under(command: click.Command, name: str = "") -> Iterator[tuple[str, click.Command]]:
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from names_under(command.get_command(context, word), f"{name} {word}".strip())


def require_every_command() -> None:
    texts = [*LEFT_OUT, *(line.text for group in GROUPS.values() for line in group.lines)]
    for name, command in names_under(cli.main):
        if not isinstance(command, click.Group) and not any(
            f"{text} ".startswith(f"{name} ") for text in texts
        ):
            raise SystemExit(f"benchmarks/command_lines.py has no line for `torsobench {name}`.")


def time_helps() -> None:
    times = {
        name: min(run([TORSOBENCH, *name.split(), "--help"])[0] for _ in range(3))
        for name, _ in names_under(cli.main)
    }
    print("\nhelp: the best of three, and against `torsobench --help`")
    for name in sorted(times, key=times.get, reverse=True):
        print(
            f"  {f'{name} --help'.strip():<40}{times[name] * 1000:>8,.0f} ms{times[name] / times['']:>8.2f}×"
        )


def seconds_of(line: Line, folder: Path, values: dict[str, Any], running: ExitStack) -> float:
    """A command that stays running adds its address to `values`."""
    environment = os.environ | {
        "TORSOBENCH_DATA": str(folder / line.data),
        "TORSOBENCH_CACHE": str(folder / "cache"),
        "DATABASE_URL": "",
        "REDIS_URL": "",
    }
    command, log = [TORSOBENCH, *line.text.format(**values).split()], folder / "errors.log"
    started = time.perf_counter()
    with log.open("w") as errors:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        )
    running.enter_context(process)
    running.callback(process.terminate)
    for printed in process.stdout:
        if line.until and line.until in printed:
            values["url"] = printed.split()[-1]
            return time.perf_counter() - started
    has_findings = (
        process.wait() == 1 and line.text.startswith(FINDINGS) and "Traceback" not in log.read_text()
    )
    if line.until or (process.returncode and not has_findings):
        raise SystemExit(f"torsobench {line.text} failed:\n{log.read_text()}")
    return time.perf_counter() - started


def time_group(name: str, group: Group) -> None:
    columns = []
    for size in group.sizes:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
            values = {"size": size} | (group.prepare(Path(folder), size) or {})
            columns.append([seconds_of(line, Path(folder), values, running) for line in group.lines])
    print(f"\n{name}: {' | '.join(map(str, group.sizes))} {group.unit}")
    for line, *times in zip(group.lines, *columns, strict=True):
        title = f"{line.text} ({line.note})" if line.note else line.text
        print(f"  {title:<76}" + "".join(f"{seconds:>8.2f} s" for seconds in times), flush=True)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", nargs="+", choices=["help", *GROUPS], default=["help", *GROUPS])
    chosen = parser.parse_args().group
    require_every_command()
    for name in chosen:
        if name == "help":
            time_helps()
        else:
            time_group(name, GROUPS[name])
    for name, reason in LEFT_OUT.items():
        print(f"\nLeft out: {name}. {reason}")


if __name__ == "__main__":
    main()
