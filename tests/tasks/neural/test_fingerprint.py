"""What a checkpoint's fingerprint depends on, and what it does not."""

from dataclasses import dataclass

import numpy as np
import pytest

from zengo.corpus.options import CorpusOptions
from zengo.tasks.neural.fingerprint import fingerprint
from zengo.tasks.neural.options import RecurrentOptions


@dataclass(frozen=True)
class ReadingAndTraining(RecurrentOptions, CorpusOptions):
    """Options of both kinds, as a tagger has."""


def changed_entries(data=(1, 2), **options):
    first = fingerprint("lstm", ReadingAndTraining(), {"the data": [np.array([1, 2])]})
    second = fingerprint("lstm", ReadingAndTraining(**options), {"the data": [np.array(data)]})
    return [name for name in first if first[name] != second[name]]


def test_a_change_of_an_option_or_of_the_data_is_named():
    assert changed_entries(hidden=3) == ["the option hidden"]
    assert changed_entries(data=(2, 1)) == ["the data"]
    assert changed_entries(data=[[1, 2]]) == ["the data"]


@pytest.mark.parametrize("options", [{"device": "cuda"}, {"column": 2}, {"encoding": "latin-1"}])
def test_the_device_and_the_options_of_reading_may_change(options):
    assert changed_entries(**options) == []
