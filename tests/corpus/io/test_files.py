"""The files that a folder holds."""

import os

import pytest

import zengo
from tests.support.commands import write_files
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_a_folder_is_read_whole_and_through_links(tmp_path):
    write_files(
        tmp_path, {"corpus/a": "a X\n", "corpus/.hidden": "?", "elsewhere/b": "b X\n", "c": "c X\n"}
    )
    for name, target in (("b", "elsewhere"), ("c", "c"), ("loop", "corpus")):
        (tmp_path / "corpus" / name).symlink_to(tmp_path / target)
    assert [sentence.tokens for sentence in zengo.read(tmp_path / "corpus")] == [
        ["a"],
        ["b"],
        ["c"],
    ]
    os.remove(tmp_path / "c")
    with pytest.raises(InputError, match="corpus/c: this is a link that leads nowhere"):
        zengo.read(tmp_path / "corpus")
