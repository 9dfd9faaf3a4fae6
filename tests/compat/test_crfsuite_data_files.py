"""CRFsuite's data files, read from Python and by the commands."""

import json

import pycrfsuite
import pytest

import zengo
from tests.support.commands import command
from tests.support.crfs import (
    opened_tagger,
)
from zengo import InputError

TEXT = "@weight:2\nA\tw=a\tt=12\\:30\tsize:0.5\nB\tw=b\\\\\t__EOS__\n\nB\tw=b\\\\\tp=x\n"


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.rstrip(), "\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\t\n")]
)
def test_data_files_as_people_save_them(text, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    items, labels, weights = zengo.read_crfsuite(tmp_path / "f")
    first = [{"w=a": 1, "t=12:30": 1, "size": 0.5}, {"w=b\\": 1, "__EOS__": 1}]
    assert items == [first, [{"w=b\\": 1, "p=x": 1}]]
    assert labels == [["A", "B"], ["B"]]
    assert weights == [2, 1]


@pytest.mark.parametrize(
    ("line", "cause"), [("A\tu=http://a", "not a number"), ("@user\tw=a", "only directive")]
)
def test_a_bad_data_line_is_named(line, cause, tmp_path):
    (tmp_path / "f").write_text(f"A\tw=a\n{line}\n")
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        zengo.read_crfsuite(tmp_path / "f")


def test_another_separator_is_named(tmp_path):
    (tmp_path / "f").write_text("A;w=a;p=x\nB;w=b\n")
    with pytest.raises(InputError, match="tabs apart"):
        zengo.read_crfsuite(tmp_path / "f")


def test_the_commands_take_data_files_and_crfsuite_models(tmp_path):
    (tmp_path / "f").write_text((TEXT + "\n") * 5)
    command(tmp_path, "train f -o m --crfsuite")
    assert opened_tagger(pycrfsuite, tmp_path / "m").tag([["w=a"], ["w=b\\"]]) == ["A", "B"]
    assert command(tmp_path, "tag m f") == "A\nB\n\nB\n\n" * 5
    assert json.loads(command(tmp_path, "eval m f --json"))["accuracy"] == 1
    (tmp_path / "words").write_text("cat A\n")
    assert "reads features" in command(tmp_path, "tag m words", status=1)
