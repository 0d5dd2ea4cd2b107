"""`torsobench admin build-runner`."""

from pathlib import Path

import click


@click.command("build-runner")
@click.option("--base", metavar="IMAGE", help="An image with Python and pip.  [default: python:3.X-slim]")
@click.option(
    "--wheels",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Install from these wheels, without a network.",
)
def build_runner(base: str | None, wheels: Path | None) -> None:
    """Build the image in which ONNX uploads run. Do it again after an upgrade."""
    from evaluator.sandbox.engine import Engine
    from evaluator.sandbox.failures import SandboxFault
    from evaluator.sandbox.runner_image import DEFAULT_BASE, build_runner_image
    from evaluator.sandbox.settings import engine_command

    try:
        tag = build_runner_image(Engine(engine_command()), base or DEFAULT_BASE, wheels)
    except SandboxFault as fault:
        raise click.ClickException(str(fault)) from None
    click.echo(f"Built {tag}.")
