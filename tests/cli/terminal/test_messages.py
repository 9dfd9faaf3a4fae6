"""What commands say on standard error."""

import re

import pytest

import zengo
from tests.support.commands import command, outcome


@pytest.mark.parametrize(
    "line",
    ["train test.txt -o new", "tag model test.txt", "eval model test.txt", "count model test.txt"],
)
def test_each_command_says_what_it_read(workspace, line):
    [said] = re.findall("(?m)^read .*", outcome(workspace, line).errors)
    assert re.fullmatch(
        "read test.txt as columns separated by spaces, words in column 1, labels in column 2; "
        ".*iob2 spans; 20 sentences, 126 tokens",
        said,
    )


def test_control_codes_from_a_file_are_shown_as_escapes(workspace):
    label = "\x1b]0;title\x07"
    (workspace / "odd.txt").write_text(f"a B-{label}\nb O\n\n" * 9)
    command(workspace, "train odd.txt -o odd")
    for line in ("count odd test.txt --label PER", "inspect odd --label PER"):
        errors = command(workspace, line, status=1)
        assert "\x1b" not in errors
        assert r"\x1b]0;title\x07" in errors
    with pytest.raises(zengo.InputError, match=r"\\x1b\]0;title\\x07"):
        zengo.load(workspace / "odd").count(["a b"], "PER")
