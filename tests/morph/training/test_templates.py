"""The templates of feature.def."""

import numpy as np
import pytest

import zengo
from zengo.morph.dictionary.field_ids import BLANK_ID
from zengo.morph.training.templates import NO_FEATURE_HASH, MacroInput, read_feature_def


def test_rows_share_a_feature_just_if_they_agree_in_what_the_template_reads():
    required, optional = read_feature_def("UNIGRAM A:%F[1]\nUNIGRAM B:%F?[1]").unigram
    tables = {MacroInput.FIELDS: np.array([[2, 3], [4, 3], [2, 5], [2, BLANK_ID]])}
    first, same, other, blank = required.hashes(tables)
    assert first == same
    assert len({first, other, blank, NO_FEATURE_HASH}) == 4
    assert (optional.hashes(tables) == NO_FEATURE_HASH).tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "line", ["TRIGRAM %F[0]", "UNIGRAM", "UNIGRAM %L[0]", "UNIGRAM %F", "BIGRAM %L[40]", "BIGRAM %"]
)
def test_a_faulty_template_is_named_by_its_line(line):
    with pytest.raises(zengo.InputError, match=r"feature\.def, line 2"):
        read_feature_def(f"UNIGRAM U:%t\n{line}")
