"""Which letters spell which phonemes, found by EM over lattices of alignments."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from zengo.base.arrays import Array, bounds_of, split_list
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.sequences import bounds_in
from zengo.base.strings import Vocabulary, code_points
from zengo.corpus.resources.lexicons import LexiconEntry
from zengo.engine import Lattice, batch_of
from zengo.tasks.pronunciation.entries import Entries, checked_entries
from zengo.tasks.pronunciation.lattices import LONGEST_USUAL_GROUP, AlignmentArcs, most_arcs

_EM_ITERATIONS = 10
#: EM runs on a sample of at most so many entries, as a larger one changes little.
_MOST_ENTRIES_FOR_EM = 20_000
#: EM holds its whole sample's lattices. This is what as many long words of a language need.
_MOST_ARCS_FOR_EM = 1 << 23
_ARCS_PER_SHARD = 1 << 18
#: The log weights that EM starts from, for a group of no, one, and two or more phonemes.
_INITIAL_SCORES = np.log([0.3, 1, 0.03])
#: This keeps the logarithm of an expected count finite.
_LEAST_COUNT = 1e-100
#: The log probability of a letter and a group that EM never paired, so that every word aligns.
_UNSEEN_SCORE = -25.0
#: A phoneme loses this much for each letter before its own. So of two letters that could spell it
#: equally well, the first does.
_LATENESS_PENALTY = 1e-7
#: A pair's code has its letter's code point above so many bits, and its group's number in them.
_GROUP_BITS = 32


def align(entries: Entries) -> list[list[tuple[str, list[str]]]]:
    """Find which phonemes each letter spells, in every word of a lexicon.

    The likely pairs of letters and phonemes are learnt from the lexicon itself, so it needs at
    least a few hundred words for good results.

    Parameters
    ----------
    entries : list of (str, list of str)
        Words with their phonemes, as `zengo.read_lexicon` gives them. The phonemes may also be one
        string, with spaces between them.

    Returns
    -------
    list of list of (str, list of str)
        For each entry, each letter with the phonemes that it spells. A silent letter has none.

    Examples
    --------
    >>> from zengo import align
    >>> align([("ox", "AA K S"), ("on", "AA N"), ("not", "N AA T")])[0]
    [('o', ['AA']), ('x', ['K', 'S'])]
    """
    lexicon = checked_entries(entries)
    if not lexicon:
        return []
    alignments = Aligner(lexicon).align(lexicon)
    return [
        [(letter, group.split()) for letter, group in zip(word, groups, strict=True)]
        for (word, _), groups in zip(lexicon, alignments, strict=True)
    ]


class Aligner:
    """P(group of phonemes | letter), learnt from a lexicon that is not aligned."""

    def __init__(self, entries: Sequence[LexiconEntry], n_jobs: int | None = None) -> None:
        self._n_jobs = n_jobs
        sample = entries[:: len(entries) // _MOST_ENTRIES_FOR_EM + 1]
        sample = sample[:: sum(most_arcs(sample)) // _MOST_ARCS_FOR_EM + 1]
        arcs = AlignmentArcs.of(sample)
        self._groups = Vocabulary()
        self._groups.add(arcs.groups)
        #: The sorted codes of the pairs of a letter and a group that some arc has.
        self._pair_codes, first_arcs, pair_of_arc = np.unique(
            self._codes(sample, arcs), return_index=True, return_inverse=True
        )
        _, letter_of_pair = np.unique(self._pair_codes >> _GROUP_BITS, return_inverse=True)

        #: The log probability of each pair's group, given its letter.
        self._scores = _INITIAL_SCORES[
            np.minimum(arcs.group_sizes[first_arcs], LONGEST_USUAL_GROUP)
        ]
        #: The sample's log likelihood before each iteration but the first, whose scores are only
        #: weights.
        self.history: list[float] = []
        no_scores = np.zeros(len(pair_of_arc))
        lattices = batch_of(
            Lattice(arcs.source, arcs.target, no_scores, lengths=arcs.lengths, n_jobs=n_jobs)
        )
        for iteration in range(_EM_ITERATIONS):
            scored = lattices.with_scores(self._scores[pair_of_arc, None], lattices.edge_scores)
            pair_counts = np.bincount(pair_of_arc, scored.node_marginals[:, 0]) + _LEAST_COUNT
            letter_counts = np.bincount(letter_of_pair, pair_counts)
            self._scores = np.log(pair_counts / letter_counts[letter_of_pair])
            if iteration > 0:
                self.history.append(float(scored.log_partitions.sum()))

    def align(self, entries: Sequence[LexiconEntry]) -> list[list[str]]:
        """Return, for each entry, each letter's phonemes with a space before each."""
        ranges = shard_ranges(bounds_of(most_arcs(entries)), _ARCS_PER_SHARD)
        shards = [entries[first:end] for first, end in ranges]
        with Workers(self._n_jobs) as workers:
            return list(chain.from_iterable(workers.stream(self._best_alignments, shards)))

    def _best_alignments(self, entries: Sequence[LexiconEntry]) -> list[list[str]]:
        arcs = AlignmentArcs.of(entries)
        codes = self._codes(entries, arcs)
        pairs = np.minimum(self._pair_codes.searchsorted(codes), len(self._pair_codes) - 1)
        is_known = self._pair_codes[pairs] == codes
        scores = np.where(is_known, np.maximum(self._scores[pairs], _UNSEEN_SCORE), _UNSEEN_SCORE)

        word_starts = np.repeat(bounds_in(word for word, _ in entries)[:-1], arcs.lengths)
        scores -= _LATENESS_PENALTY * arcs.group_sizes * (arcs.letters - word_starts)
        lattices = Lattice(arcs.source, arcs.target, scores, lengths=arcs.lengths, n_jobs=1)
        paths = batch_of(lattices).best()
        return split_list(arcs.groups.take(paths.arcs).tolist(), paths.bounds)

    def _codes(self, entries: Sequence[LexiconEntry], arcs: AlignmentArcs) -> Array:
        """Return one number for each arc's letter and group together."""
        letters = code_points("".join(word for word, _ in entries)).astype(np.int64)
        group_ids = self._groups.find(arcs.groups) + 1  # One that is absent becomes 0.
        return np.asarray((letters[arcs.letters] << _GROUP_BITS) | group_ids)
