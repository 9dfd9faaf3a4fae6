"""`zengo count`, run as users run it."""

import json
import re

import pytest

import zengo
from tests.support.commands import command
from tests.support.workspace import TEST_TOKENS


def test_a_count_is_the_one_python_gives(workspace):
    places = json.loads(command(workspace, "count model test.txt --json"))["LOC"]
    expected = zengo.load(workspace / "model").count(TEST_TOKENS, "LOC")
    assert places["probabilities"] == pytest.approx(expected.probabilities)
    assert re.search(rf"LOC +{places['mean']:.2f}", command(workspace, "count model test.txt"))
