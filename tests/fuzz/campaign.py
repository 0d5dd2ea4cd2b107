"""One run of libFuzzer. It goes on past a failure, and keeps an input for each place that fails."""

import os
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import atheris

from tests.fuzz.mutation import dictionary, swap_token

ROOT = Path(__file__).parents[2]
PACKAGES = ["curation", "evaluator", "reference_models", "server"]
LIMITS = ["-timeout=60", "-rss_limit_mb=2048", "-max_len=32768"]
SLOW_CPU_SECONDS = 3


class Campaign:
    def __init__(self, target, cpu_seconds, failures):
        self.target, self.cpu_seconds, self.failures = target, cpu_seconds, failures
        self.ends, self.failed_places, self.started = Counter(), set(), time.process_time()

    def attempt(self, data):
        before = time.process_time()
        try:
            end = "taken" if self.target.takes(data) else "refused"
            assert time.process_time() - before < SLOW_CPU_SECONDS, "slow"
        except Exception as error:
            end = "failed"
            self._keep(data, error)
        self.ends[end] += 1
        if (spent := time.process_time() - self.started) > self.cpu_seconds:
            print(f"{self.ends.total():,} runs in {spent:.0f} CPU seconds: {dict(self.ends)}", flush=True)
            os._exit(bool(self.failed_places))

    def _keep(self, data, error):
        """A refusal that fails its check is told apart by where it was raised."""
        cause = error.__context__ if isinstance(error, AssertionError) and error.__context__ else error
        frames = traceback.extract_tb(cause.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        place = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if place not in self.failed_places:
            self.failed_places.add(place)
            (self.failures / place).write_bytes(data)
            print(f"FAILED {self.failures / place}", flush=True)
            traceback.print_exception(error)


def compiled_modules():
    """numba cannot compile an instrumented function."""
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    compiled = (path for path in files if "@kernel" in path.read_text())
    return [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in compiled]


def main(name, cpu_seconds, kept):
    corpus, failures = Path(kept, "corpus"), Path(kept, "failures")
    for folder in (corpus, failures):
        folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("error", RuntimeWarning)
    # The readers import each form's module only when they meet it.
    with atheris.instrument_imports(include=PACKAGES, exclude=compiled_modules()):
        from tests.fuzz.targets import TARGETS

        target = TARGETS[name](Path(tempfile.mkdtemp()))
        for number, seed in enumerate(target.seeds):
            target.read(seed)
            (corpus / f"seed-{number}").write_bytes(seed)
        words = dictionary(path for pattern in target.sources for path in ROOT.glob(pattern))

        def mutate(data, most_bytes, seed):
            # Most of a corpus is refused early. Going back to a valid file reaches the later checks.
            data = data if seed % 4 else random.Random(seed).choice(target.seeds)
            changed = swap_token(data, words, seed) if seed % 3 else atheris.Mutate(data, most_bytes)
            return changed[:most_bytes]

        options = [*LIMITS, "-mutate_depth=3", "-verbosity=0", f"-artifact_prefix={failures}/"]
        attempt = Campaign(target, int(cpu_seconds), failures).attempt
        atheris.Setup([name, *options, str(corpus), str(failures)], attempt, custom_mutator=mutate)
        atheris.Fuzz()


main(*sys.argv[1:])
