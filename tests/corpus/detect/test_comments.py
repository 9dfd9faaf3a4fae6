"""A comment among rows, and a preamble in a pipe, are known by different shapes."""

import pytest

from zengo.corpus.detect.comments import has_comment_shape, has_only_preamble
from zengo.corpus.io.source import Head


@pytest.mark.parametrize(
    ("line", "is_comment", "is_preamble"),
    [
        ("# sent_id = 1", True, True),
        ("#Text=Anna sleeps", True, False),
        ("# note: O", False, True),
        ("# newdoc", False, True),
        ("-DOCSTART- O", False, True),
        ("#nlp O", False, False),
    ],
)
def test_the_shapes_of_comments_and_preambles(line, is_comment, is_preamble):
    assert has_comment_shape(line) == is_comment
    assert has_only_preamble(Head("f", f"\n{line}\n")) == is_preamble
