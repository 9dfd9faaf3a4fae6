"""The lattice of all the ways in which a word's letters could spell its phonemes.

Each letter spells a group of no, one or two phonemes. In a word with more than two phonemes for
each letter, such as an abbreviation, a group may be as long as it needs.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.strings import Strings
from zengo.corpus.resources.lexicons import LexiconEntry

LONGEST_USUAL_GROUP = 2
#: Larger lattices are too rare to be worth keeping, and would fill memory.
_MOST_STATES_CACHED = 1024
_SHAPES_CACHED = 4096


class AlignmentArcs(NamedTuple):
    """The arcs of a lattice for each of some entries, one lattice after another.

    In an entry with m phonemes, state i · (m + 1) + j has used i letters and j phonemes.
    """

    source: Array
    target: Array
    #: For each arc, its letter, counted through all the words.
    letters: Array
    #: For each arc, how many phonemes it spells.
    group_sizes: Array
    #: For each arc, those phonemes with a space before each.
    groups: Strings
    #: For each entry, how many arcs it has.
    lengths: Array

    @classmethod
    def of(
        cls, entries: Sequence[LexiconEntry], longest_group: int | None = None
    ) -> "AlignmentArcs":
        """Return the arcs of some words with their phonemes."""
        letter_counts = [len(word) for word, _ in entries]
        phoneme_counts = [len(phonemes) for _, phonemes in entries]
        by_entry = [
            _arcs_of_entry(n_letters, n_phonemes, longest_group)
            for n_letters, n_phonemes in zip(letter_counts, phoneme_counts, strict=True)
        ]
        lengths = np.array([arcs.shape[1] for arcs in by_entry])
        letters_used, phonemes_used, group_sizes = np.concatenate(by_entry, axis=1)

        states_per_letter = np.repeat(np.array(phoneme_counts) + 1, lengths)
        source = letters_used * states_per_letter + phonemes_used
        target = source + states_per_letter + group_sizes
        letters = np.repeat(bounds_of(letter_counts)[:-1], lengths) + letters_used

        # With all the phonemes end to end, each group is a slice of them.
        spaced = Strings.of([f" {phoneme}" for _, phonemes in entries for phoneme in phonemes])
        text, offsets = spaced.pack()
        first_phonemes = np.repeat(bounds_of(phoneme_counts)[:-1], lengths) + phonemes_used
        groups = Strings(text, offsets[first_phonemes], offsets[first_phonemes + group_sizes])
        return cls(source, target, letters, group_sizes, groups, lengths)


def most_arcs(entries: Sequence[LexiconEntry]) -> list[int]:
    """Return about the most arcs that each entry's lattice can have."""
    arcs_per_state = LONGEST_USUAL_GROUP + 1
    return [arcs_per_state * len(word) * len(phonemes) for word, phonemes in entries]


def _arcs_of_entry(n_letters: int, n_phonemes: int, longest_group: int | None) -> Array:
    if not longest_group:
        longest_group = max(LONGEST_USUAL_GROUP, math.ceil(n_phonemes / n_letters))
    if n_letters * n_phonemes <= _MOST_STATES_CACHED:
        return _cached_arcs(n_letters, n_phonemes, longest_group)
    return _arcs(n_letters, n_phonemes, longest_group)


def _arcs(n_letters: int, n_phonemes: int, longest_group: int) -> Array:
    """Return the arcs that lie on some whole path, shaped (3, arcs).

    The rows are the letters used before each arc, the phonemes used, and the size of its group.
    """
    arcs = np.indices((n_letters, n_phonemes + 1, longest_group + 1)).reshape(3, -1)
    letters_used, phonemes_used, group_sizes = arcs
    letters_left = n_letters - letters_used - 1
    phonemes_left = n_phonemes - phonemes_used - group_sizes
    is_reachable = phonemes_used <= longest_group * letters_used
    can_finish = (phonemes_left >= 0) & (phonemes_left <= longest_group * letters_left)
    return arcs[:, is_reachable & can_finish]


_cached_arcs = functools.lru_cache(_SHAPES_CACHED)(_arcs)
