import pytest

from evaluator.whole_file import whole_file


def test_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "labels.yaml"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"later")
        raise KeyboardInterrupt
    assert [(one, one.read_text()) for one in tmp_path.iterdir()] == [(path, "earlier")]


def test_a_private_file_is_private_from_its_first_byte(tmp_path):
    with whole_file(tmp_path / "backup.zip", private=True):
        [unfinished] = tmp_path.iterdir()
        assert (unfinished.stem, unfinished.stat().st_mode & 0o777) == ("backup", 0o600)


def test_any_other_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with whole_file(tmp_path / "whole") as file:
        file.write(b"content")
    assert (tmp_path / "whole").stat().st_mode == (tmp_path / "usual").stat().st_mode
    assert (tmp_path / "whole").read_bytes() == b"content"
