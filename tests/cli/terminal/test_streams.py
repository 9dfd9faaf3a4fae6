"""Commands whose standard streams are closed, full or no longer read."""

import errno
import os

import pytest

from tests.support.commands import in_shell, last_words, running


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "check test.txt",
        "convert test.txt -o - --to jsonl",
        "tag model test.txt",
        "count model test.txt",
        "eval model test.txt --json",
        "inspect model",
        "analyze test.txt",
    ],
)
def test_a_result_with_nowhere_to_go_is_one_line(workspace, line):
    status, lines = in_shell(workspace, f"{line} >&-")
    errors = [line for line in lines if not line.startswith("read ")]
    assert status == 1
    assert errors == ["zengo: standard output is closed, so there is nowhere to write the result"]


def test_a_command_that_prints_no_result_needs_no_standard_output(workspace, tmp_path):
    status, _ = in_shell(workspace, f"train train.txt --dev test.txt -o {tmp_path}/model >&-")
    assert status == 0
    assert (tmp_path / "model").read_bytes() == (workspace / "model").read_bytes()


def test_messages_do_not_join_the_result_if_standard_error_is_closed(workspace, tmp_path):
    assert in_shell(workspace, f"tag model test.txt > {tmp_path}/closed 2>&-") == (0, [])
    in_shell(workspace, f"tag model test.txt > {tmp_path}/open")
    assert (tmp_path / "closed").read_bytes() == (tmp_path / "open").read_bytes() != b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device here is always full")
@pytest.mark.parametrize("line", ["tag model test.txt", "count model test.txt --json"])
def test_a_full_disk_is_one_line(workspace, line):
    status, [message] = in_shell(workspace, f"{line} > /dev/full")
    assert status == 1
    assert message.endswith(os.strerror(errno.ENOSPC))


def test_a_reader_that_has_left_ends_the_command_in_silence(workspace):
    with running(workspace, "tag model test.txt") as process:
        process.stdout.close()
        assert process.wait() == 1
        assert last_words(process.stderr.read()) == []
