"""CRF++'s template files."""

import pytest

from zengo import InputError
from zengo.crf.features.crfpp_templates import read_crfpp_templates


def read(text, folder):
    (folder / "template").write_text(text)
    return read_crfpp_templates(folder / "template", 2, "utf-8")


def test_lines_become_state_templates_edge_templates_and_transitions(tmp_path):
    templates = read("# A comment\nU00:%x[-1,0]/%x[0, 1]\n\nB01:%x[0,0]\nB\n", tmp_path)
    assert templates.state_templates == ["U00:*/*@word[-1]|column2[0]"]
    assert templates.edge_templates == ["B01:*@word[0]"]
    assert templates.has_transitions
    assert not read("U00:%x[0,0]\n", tmp_path).has_transitions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("B\nX00:%x[0,0]\n", "line 2.*starts with U or B"),
        ("U00:%y[0,0]\n", "the only macro"),
        ("U00:%x[-9,0]\n", "row -9 is not from -8 to 8"),
        ("U00:%x[0,2]\n", "no input column 2"),
        ("B\n", "no template with features"),
    ],
)
def test_a_bad_file_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(text, tmp_path)
