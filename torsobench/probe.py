"""`torsobench probe`"""

import json
from typing import BinaryIO

import click

from torsobench.options import json_option


@click.command()
@click.option("--output", type=click.File("wb"), metavar="FILE", help="Also write the network, as ONNX.")
@json_option()
def probe(output: BinaryIO | None, as_json: bool) -> None:
    """Time the probe network on one core of this machine.

    Its time on a robot is the `probe_ms` of a hardware profile.
    """
    from evaluator.budget.calibration import probe_network, time_probe

    if output:
        output.write(probe_network())
    milliseconds = time_probe(None)
    click.echo(json.dumps({"probe_ms": milliseconds}) if as_json else f"probe_ms = {milliseconds:.3g}")
