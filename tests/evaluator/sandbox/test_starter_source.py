import shutil
import subprocess
from pathlib import Path

import pytest

SOURCES = sorted((Path(__file__).parents[3] / "docker/starter-c").glob("*.c"))


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_the_c_starter_is_clean_c_and_cpp(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not on PATH")
    subprocess.run([compiler, "-Wall", "-Wextra", "-Werror", "-fsyntax-only", *SOURCES], check=True)
