"""Which letters spell which phonemes, by EM over lattices of alignments.

Each letter gives a chunk of no, one or two phonemes; in a word with more than two a letter, such
as an abbreviation, as many as it needs.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, pieces
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.base.shards import Workers, cut
from zengo.base.strings import Strings, Vocabulary, code_points
from zengo.corpus.formats.lexicons import Entry
from zengo.engine import Lattice

LONGEST_ENTRY = 256
_ITERATIONS, _MOST_FOR_EM, _ARCS_PER_SHARD = 10, 20_000, 1 << 18
#: EM holds its whole sample's lattices. This is what as many long words of a language need.
_MOST_ARCS_FOR_EM = 1 << 23
#: Larger lattices are too rare to be worth keeping, and would fill memory.
_MOST_STATES_CACHED = 1024
_FIRST_GUESS = np.log([0.3, 1, 0.03])  # By a chunk's size.
_UNSEEN = -25.0
_HASTE = 1e-7  # Of two letters that could spell a phoneme equally well, the first does.


class Alignments(NamedTuple):
    """A lattice for each entry, whose state i · (phonemes + 1) + j has used i letters and j
    phonemes. An arc gives a letter, numbered through all the words, the `sizes` phonemes that
    `chunks` spells with a space before each."""

    source: Array
    target: Array
    letters: Array
    sizes: Array
    chunks: Strings
    lengths: Array

    @classmethod
    def of(cls, entries: Sequence[Entry], longest: int | None = None) -> "Alignments":
        shapes = [(len(word), len(phonemes)) for word, phonemes in entries]
        moves = [
            (_cached_moves if n * m <= _MOST_STATES_CACHED else _moves)(
                n, m, longest or max(2, -(-m // n))
            )
            for n, m in shapes
        ]
        lengths = np.array([each.shape[1] for each in moves])
        (i, j, size), (n, m) = np.concatenate(moves, axis=1), np.array(shapes).T
        spelt = Strings.of([f" {phoneme}" for _, phonemes in entries for phoneme in phonemes])
        (data, edges), first = spelt.pack(), np.repeat(bounds_of(m)[:-1], lengths) + j
        source = i * (stride := np.repeat(m + 1, lengths)) + j
        letters = np.repeat(bounds_of(n)[:-1], lengths) + i
        chunks = Strings(data, edges[first], edges[first + size])
        return cls(source, source + stride + size, letters, size, chunks, lengths)


def _moves(letters: int, phonemes: int, longest: int) -> Array:
    """Rows i, j and size of each arc that lies on some whole path."""
    i, j, size = np.indices((letters, phonemes + 1, longest + 1)).reshape(3, -1)
    left = phonemes - j - size
    return np.stack([i, j, size])[
        :, (j <= longest * i) & (left >= 0) & (left <= longest * (letters - i - 1))
    ]


_cached_moves = functools.lru_cache(4096)(_moves)


def _most_arcs(entries: Sequence[Entry]) -> list[int]:
    """Return about the most arcs that each entry's lattice can have."""
    return [3 * len(word) * len(phonemes) for word, phonemes in entries]


def checked_entries(entries: Iterable[tuple[str, Sequence[str] | str]]) -> list[Entry]:
    """Phonemes may be one string, with spaces between them."""
    checked = []
    for number, entry in enumerate(entries):
        try:
            word, given = () if isinstance(entry, str) else entry
            phonemes = (given if isinstance(given, str) else " ".join(given)).split()
        except (TypeError, ValueError):
            word, phonemes = "", []
        if not (isinstance(word, str) and word and phonemes):
            raise InputError(f"entry {number}: {entry!r} is not a word and its phonemes")
        if max(len(word), len(phonemes)) > LONGEST_ENTRY:
            raise InputError(f"entry {number}: the limit is {LONGEST_ENTRY} letters or phonemes")
        checked.append((word, phonemes))
    return checked


class Aligner:
    """Learns P(chunk | letter) from a lexicon that is not aligned."""

    def __init__(self, entries: Sequence[Entry], n_jobs: int | None = None) -> None:
        self._n_jobs, self._chunks = n_jobs, Vocabulary()
        sample = entries[:: len(entries) // _MOST_FOR_EM + 1]
        sample = sample[:: sum(_most_arcs(sample)) // _MOST_ARCS_FOR_EM + 1]
        arcs = Alignments.of(sample)
        self._chunks.add(arcs.chunks)
        self._pairs, firsts, ids = np.unique(self._codes(sample, arcs), True, True)
        letters = np.unique(self._pairs >> 32, return_inverse=True)[1]
        self._scores = _FIRST_GUESS[np.minimum(arcs.sizes[firsts], 2)]
        batch = Lattice(
            arcs.source, arcs.target, np.zeros(len(ids)), lengths=arcs.lengths, n_jobs=n_jobs
        ).batch
        #: The sample's log likelihood before each iteration but the first.
        self.history: list[float] = []
        for iteration in range(_ITERATIONS):
            likelihoods, marginals = batch.rescored(
                self._scores[ids, None], batch.links
            ).log_z_and_marginals
            self.history += [float(likelihoods.sum())] * (iteration > 0)
            counts = np.bincount(ids, marginals[:, 0]) + 1e-100
            self._scores = np.log(counts / np.bincount(letters, counts)[letters])

    def align(self, entries: Sequence[Entry]) -> list[list[str]]:
        """For each entry, each letter's phonemes, with a space before each."""

        def work(run: tuple[int, int]) -> list[list[str]]:
            part = entries[slice(*run)]
            arcs = Alignments.of(part)
            codes = self._codes(part, arcs)
            at = np.minimum(self._pairs.searchsorted(codes), len(self._pairs) - 1)
            scores = np.where(
                self._pairs[at] == codes, np.maximum(self._scores[at], _UNSEEN), _UNSEEN
            )
            starts = np.repeat(bounds_in(word for word, _ in part)[:-1], arcs.lengths)
            scores -= _HASTE * arcs.sizes * (arcs.letters - starts)
            paths = Lattice(
                arcs.source, arcs.target, scores, lengths=arcs.lengths, n_jobs=1
            ).batch.best()
            return pieces(arcs.chunks.take(paths.arcs).tolist(), paths.bounds)

        sizes = bounds_of(_most_arcs(entries))
        with Workers(self._n_jobs) as workers:
            return [
                each for part in workers.stream(work, cut(sizes, _ARCS_PER_SHARD)) for each in part
            ]

    def _codes(self, entries: Sequence[Entry], arcs: Alignments) -> Array:
        """A number for each arc's letter and chunk."""
        letters = code_points("".join(word for word, _ in entries)).astype(np.int64)
        return np.asarray(letters[arcs.letters] << 32 | self._chunks.find(arcs.chunks) + 1)


def align(entries: Iterable[tuple[str, Sequence[str] | str]]) -> list[list[tuple[str, list[str]]]]:
    """For each (word, phonemes) of a lexicon, each letter with the phonemes that it spells."""
    if not (checked := checked_entries(entries)):
        return []
    pairs = zip(checked, Aligner(checked).align(checked), strict=True)
    return [[*zip(word, map(str.split, chunks), strict=True)] for (word, _), chunks in pairs]
