"""A folder that is written, such as a compiled dictionary, is replaced whole or not at all."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.commands import file_contents, write_files
from zengo.base.folders import write_folder


def test_edits_show_in_a_folder_whose_listing_has_only_names(tmp_path):
    write_files(tmp_path, {"d/dicrc": "old", "d/.zengo-files": json.dumps(["dicrc"])})
    written = (tmp_path / "d/.zengo-files").stat().st_mtime
    os.utime(tmp_path / "d/dicrc", (written + 9, written + 9))
    with pytest.raises(OSError, match="edited"):
        write_folder(tmp_path / "d", [("dicrc", [b"new"])])
    os.utime(tmp_path / "d/dicrc", (written, written))
    write_folder(tmp_path / "d", [("dicrc", [b"new"])])
    assert (tmp_path / "d/dicrc").read_text() == "new"


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP"])
def test_a_program_that_is_ended_while_it_writes_leaves_no_draft(tmp_path, ending):
    write_folder(tmp_path / "d", [("a", [b"old"])])
    before = file_contents(tmp_path)
    program = f"""
import signal
from zengo.base.folders import write_folder

def files():
    yield "a", [b"new"]
    signal.raise_signal(signal.{ending})

signal.signal(signal.{ending}, signal.SIG_DFL)
write_folder("d", files())
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    assert done.returncode == -getattr(signal, ending)
    assert file_contents(tmp_path) == before
    assert os.listdir(tmp_path) == ["d"]


def test_a_folder_comes_back_if_its_replacement_is_interrupted(tmp_path, monkeypatch):
    write_folder(tmp_path / "d", [("a", [b"old"])])
    before = file_contents(tmp_path)
    rename = os.rename

    def interrupted(source, target):
        if os.path.basename(source) == "new":
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "d", [("a", [b"new"])])
    assert file_contents(tmp_path) == before
