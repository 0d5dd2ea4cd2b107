"""The command line, called as a user calls it."""

import json

from click.testing import CliRunner

from torsobench.cli import main


def torsobench(*arguments, env=None):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], env=env, catch_exceptions=False
    )


def torsobench_json(*arguments, env=None):
    result = torsobench(*arguments, "--json", env=env)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)
