"""A model's timed run on this machine, for `run` and `baseline run`."""

from pathlib import Path

import click

from evaluator.budget.profiles import BUILT_IN_PROFILES, Profile
from evaluator.errors import Refused
from evaluator.sandbox.failures import ModelFailed, SandboxFault
from evaluator.sandbox.model import RunResult
from evaluator.sandbox.model_side import Frames
from evaluator.sandbox.sandbox import Sandbox
from evaluator.sandbox.settings import Settings
from evaluator.settings_file import read_toml
from evaluator.text import printable, quoted
from torsobench.progress_bar import transient_progress

_LOG_LINES = 40


def profile_named(name: str) -> Profile | None:
    if name.lower() in (*BUILT_IN_PROFILES, "none"):
        return BUILT_IN_PROFILES.get(name.lower())
    if not Path(name).is_file():
        raise Refused(
            f"--profile: {quoted(name)} is neither a file nor one of {', '.join(BUILT_IN_PROFILES)} and none."
        )
    return read_toml(Path(name).read_bytes(), name, Profile)


def run_with_progress(path: Path, frames: Frames, profile: Profile | None, predictions: Path) -> RunResult:
    bar = transient_progress(auto_refresh=False)  # A thread that redraws it would disturb the clock.
    try:
        with bar:
            task = bar.add_task("Frames", total=len(frames.rows))
            with Sandbox.at_home(Settings.from_environment()).prepare(path, str(path)) as model:
                return model.run(
                    frames,
                    profile,
                    predictions,
                    key=b"",
                    onnx_only=False,
                    hidden=False,
                    progress=lambda done, total: bar.update(task, completed=done, refresh=True),
                    on_silence=lambda why: bar.console.out(why, highlight=False),
                )
    except ModelFailed as failure:
        cause = failure.detail if failure.category == "gave_up" else f"{failure} {failure.detail}"
        raise Refused(f"{path}: {cause}\n{end_of_log(failure.log)}".strip()) from None
    except SandboxFault as fault:
        raise click.ClickException(str(fault)) from None


def end_of_log(log: str) -> str:
    lines = [f"  {printable(line.expandtabs(), 500)}" for line in log.strip().splitlines()[-_LOG_LINES:]]
    return "\n".join(["The end of the model's log:", *lines]) if lines else ""
