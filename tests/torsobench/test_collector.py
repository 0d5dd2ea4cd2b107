import gc

from click.testing import CliRunner

from torsobench.cli import main


def test_only_commands_that_end_put_off_full_collections():
    def collections_between_full_ones(command):
        assert CliRunner().invoke(main, [command, "--help"]).exit_code == 0
        return gc.get_threshold()[2]

    assert max(map(collections_between_full_ones, ["serve", "worker"])) <= 10
    assert collections_between_full_ones("split") > 10
