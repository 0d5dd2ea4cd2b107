"""`python -m tests.fuzz TARGET [CPU_SECONDS]`, after `pip install atheris`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tests.fuzz.targets import TARGETS

KEPT = Path(__file__).parents[2] / ".fuzz_cache"


@click.command()
@click.argument("target", type=click.Choice(list(TARGETS)))
@click.argument("cpu_seconds", default=180)
def main(target, cpu_seconds):
    """The corpus and the inputs that failed stay in .fuzz_cache/TARGET. A run tries both first."""
    # libFuzzer ends its process without Python's clean-up, so the scratch folder has to be ours.
    with tempfile.TemporaryDirectory(prefix="fuzz-") as scratch:
        surroundings = {
            "TMPDIR": scratch,
            "TORSOBENCH_CACHE": os.devnull,
            "NUMBA_BOUNDSCHECK": "1",
            # numba's cache does not tell checked kernels from unchecked ones.
            "NUMBA_CACHE_DIR": str(KEPT / "numba"),
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [sys.executable, "-m", "tests.fuzz.campaign", target, str(cpu_seconds), KEPT / target]
        sys.exit(subprocess.call(command, env=os.environ | surroundings))


main()
