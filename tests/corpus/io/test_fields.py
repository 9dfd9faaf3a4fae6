"""The fields that the kernel finds are those that `csv` wrote."""

import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from zengo.corpus.io.fields import Lines
from zengo.corpus.io.quoting import Dialect
from zengo.corpus.io.source import Chunk

FIELDS = st.text('ab é,;"\n', max_size=4).map(lambda middle: f"x{middle}y")


@given(st.lists(st.lists(FIELDS, min_size=1, max_size=3), min_size=1), st.sampled_from(",;\t"))
def test_rows_come_back_as_csv_wrote_them(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    lines = Lines(Chunk.of(text.getvalue(), "f"), Dialect(separator, quoted=True))
    assert lines.rows(np.flatnonzero(lines.counts)) == rows
