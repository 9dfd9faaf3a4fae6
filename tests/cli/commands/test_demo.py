"""`zengo demo`, run as users run it."""

import re

from tests.support.commands import command


def test_the_demo_trains_a_good_tagger_and_shows_a_sentence(workspace):
    output = command(workspace, "demo")
    assert float(re.search(r"held-out sentences: ([\d.]+)%", output)[1]) > 93
    assert len(re.findall(r"[A-Z]+ +[01]\.\d\d +[A-Z]+", output)) >= 10
