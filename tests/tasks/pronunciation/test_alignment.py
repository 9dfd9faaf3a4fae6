"""Which letters spell which phonemes."""

import itertools

import numpy as np
import pytest

import zengo
from tests.support.syllables import lexicon
from zengo.tasks.pronunciation.alignment import Aligner
from zengo.tasks.pronunciation.lattices import AlignmentArcs


def test_em_finds_silent_letters_and_letters_with_two_phonemes():
    entries = [*lexicon(300), ("xille", "K S I L E"), ("w", "D A B L U")]
    *_, word, abbreviation = zengo.align(entries)
    assert word == [("x", ["K", "S"]), ("i", ["I"]), ("l", ["L"]), ("l", []), ("e", ["E"])]
    assert abbreviation == [("w", [*"DABLU"])]
    assert np.diff(Aligner(lexicon(300)).history).min() > -1e-9


@pytest.mark.parametrize(("word", "phonemes"), [("abc", "PQR"), ("abcd", "PQ"), ("ab", "PQRS")])
def test_a_lattice_has_one_path_for_each_way_to_share_out_the_phonemes(word, phonemes):
    arcs = AlignmentArcs.of([(word, list(phonemes))])
    lattice = zengo.Lattice(arcs.source, arcs.target, np.zeros(len(arcs.source)))
    group_sizes = itertools.product(range(3), repeat=len(word))
    n_ways = sum(sum(sizes) == len(phonemes) for sizes in group_sizes)
    assert np.exp(lattice.log_partition()) == pytest.approx(n_ways)
