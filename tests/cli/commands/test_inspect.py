"""`zengo inspect`, run as users run it."""

import re

from tests.support.commands import command


def test_the_heaviest_features_are_listed_as_plain_text(workspace):
    output = command(workspace, "inspect model --top 3 --label LOC")
    assert len(re.findall(r"\d\.\d\d +\w-LOC +[a-z]", output)) == 3
    assert re.search(r"B +\[bold\]b", command(workspace, "inspect features.zengo"))
