"""`python -m tests.fuzz TARGET [libFuzzer's options]`, after `pip install atheris`."""

import sys
import tempfile
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
# numba cannot compile an instrumented function.
COMPILED = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in ROOT.glob("evaluator/**/*.py")
    if "@kernel" in path.read_text()
]

with tempfile.TemporaryDirectory(prefix="fuzz-") as name:
    corpus = Path(name) / "corpus"
    corpus.mkdir()
    with atheris.instrument_imports(include=["evaluator", "reference_models"], exclude=COMPILED):
        from tests.fuzz.targets import TARGETS

        if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
            sys.exit(f"Name a target: {', '.join(TARGETS)}.")
        target = TARGETS[sys.argv[1]](Path(name))
        for number, seed in enumerate(target.seeds):
            target.attempt(seed)
            (corpus / str(number)).write_bytes(seed)
    defaults = ["-max_total_time=120", "-timeout=20", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], *defaults, *sys.argv[2:], str(corpus)], target.attempt)
    atheris.Fuzz()
