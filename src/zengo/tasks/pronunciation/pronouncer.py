"""`Pronouncer`: from spelling to phonemes, by a tagger that gives each letter its chunk."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import bounds_of, ranges
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import checked_texts, placer
from zengo.base.shards import cut
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.table import Table
from zengo.engine import Lattice
from zengo.tasks.pronunciation.alignment import LONGEST_ENTRY, Aligner, Alignments, checked_entries
from zengo.tasks.saving import Saved, undone_on_failure
from zengo.tasks.tagging.options import Progress
from zengo.tasks.tagging.tagger import Tagger

Lexicon = Iterable[tuple[str, Sequence[str] | str]]
_NETWORK = {"characters": 0, "inputs": "words", "embedding": 48, "layers": 3, "dropout": 0.3}
_ENTRIES_PER_SIGHTING = 10_000  # A chunk rarer than this is not worth a label.
#: Of the lattices that `top` holds at a time: those of a few hundred usual words.
_STATES_AT_ONCE = 1 << 18
_HANGUL = re.compile("[\uac00-\ud7a3]")
_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "upper": str.upper, "mixed": str}


class UnseenLetterWarning(UserWarning):
    def __init__(self, number: int, word: str, letters: str) -> None:
        super().__init__(f"word {number}, {word!r}: the lexicon never has {letters!r}")
        self.number, self.letters = number, letters


class Pronouncer(Saved):
    """`tagger` names the model that labels the letters, and other keywords are its options.

    Words take the lexicon's case, if it has only one. A letter that it never has is read as its
    other case or without its accents if that helps, and is otherwise silent; either way there is
    an `UnseenLetterWarning`.
    """

    def __init__(
        self, tagger: str = "bilstm", *, n_jobs: int | None = None, **options: Any
    ) -> None:
        self._given = options
        usual = _NETWORK if Tagger(tagger).is_network else {}
        self.tagger = Tagger(tagger, n_jobs=n_jobs, **{"scheme": "none", **usual, **options})
        self._letters, self._case, self._left_out = frozenset[str](), "mixed", 0

    @property
    def n_jobs(self) -> int | None:
        return self.tagger.n_jobs

    @n_jobs.setter
    def n_jobs(self, value: int | None) -> None:
        self.tagger.n_jobs = value

    @property
    def summary(self) -> dict[str, Any]:
        """The tagger's, and how many entries were left out because their chunks are too rare."""
        return self.tagger.summary | {"left_out": self._left_out}

    @property
    def _trained(self) -> object:
        return self.tagger._labeller

    @undone_on_failure
    def fit(
        self,
        entries: Lexicon,
        *,
        dev: Lexicon | None = None,
        progress: Callable[[Progress], None] = lambda _: None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Train on (word, phonemes) pairs, as `zengo.read_lexicon` gives them."""
        given = [
            (_with_jamo(unicodedata.normalize("NFC", x)), y) for x, y in checked_entries(entries)
        ]
        if not given:
            raise InputError("there is nothing to train on: the lexicon has no words")
        text = "".join(word for word, _ in given)
        self._case = next(name for name, change in _CASES.items() if change(text) == text)
        self._letters, aligner = frozenset(text), Aligner(given, self.n_jobs)
        chunks = aligner.align(given)
        counts, least = Counter(chain.from_iterable(chunks)), len(given) / _ENTRIES_PER_SIGHTING
        kept = [n for n, each in enumerate(chunks) if min(map(counts.__getitem__, each)) >= least]
        self._left_out = len(given) - len(kept)
        if self.tagger.is_network and "batch_size" not in self._given:
            size = min(max(len(kept) // 400, 16), 256)
            self.tagger.options = replace(self.tagger.options, batch_size=size)

        held_out = None
        if dev is not None:
            # A word that training also has, with another variant, would punish learning it.
            known, pairs = {word for word, _ in given}, checked_entries(dev)
            usable = [(x, y) for word, y in pairs if (x := self._readable(word)) and x not in known]
            held_out = (
                _table([word for word, _ in usable], aligner.align(usable)) if usable else None
            )
        table = _table([given[n][0] for n in kept], [chunks[n] for n in kept])
        self.tagger.fit(
            table, dev=held_out, progress=progress, checkpoint=checkpoint, wrap=self._around
        )
        return self

    def generate(self, words: Iterable[str]) -> list[list[str]]:
        """Each word's phonemes, along the most probable alignment."""
        labels = self.tagger.predict(_table(self._spellings(words)))
        return ["".join(each).split() for each in labels]

    def top(self, words: Iterable[str], k: int) -> list[list[tuple[list[str], float]]]:
        """Up to k pronunciations of each word, each with its probability over all alignments."""
        spellings, k = self._spellings(words), checked_count("k", k, 1)
        states = bounds_of([_guess_count(k) * (len(word) + 1) ** 2 for word in spellings])
        parts = (spellings[a:b] for a, b in cut(states, _STATES_AT_ONCE) if b > a)
        with self.tagger.workers() as workers:
            return [*chain.from_iterable(workers.stream(lambda part: self._top(part, k), parts))]

    def score(self, entries: Lexicon) -> dict[str, Any]:
        """Word and phoneme error rates, each word against the nearest of its variants."""
        variants: dict[str, list[list[str]]] = {}
        for word, phonemes in checked_entries(entries):
            variants.setdefault(word, []).append(phonemes)
        if not variants:
            raise InputError("there is nothing to score: the lexicon has no words")
        nearest = [
            min((_distance(guess, truth), len(truth)) for truth in truths)
            for guess, truths in zip(self.generate(variants), variants.values(), strict=True)
        ]
        errors, sizes = np.array(nearest).T
        rates = {"word_error": (errors > 0).mean(), "phoneme_error": errors.sum() / sizes.sum()}
        return {"words": len(variants)} | {name: float(rate) for name, rate in rates.items()}

    def to(self, device: str) -> Self:
        self.tagger.to(device)
        return self

    def _top(self, words: list[str], k: int) -> list[list[tuple[list[str], float]]]:
        table, labeller = _table(words), self.tagger.labeller
        analysis = labeller.analyse(table)
        paths = analysis.top(_guess_count(k))
        guesses = [dict.fromkeys("".join(x) for x, _ in each) for each in paths]
        owner = np.array([w for w, each in enumerate(guesses) for _ in each if words[w]], int)
        results: list[list[tuple[list[str], float]]] = [
            [] if word else [([], 1.0)] for word in words
        ]
        if not len(owner):
            return results
        entries = [
            (word, x.split())
            for word, each in zip(words, guesses, strict=True)
            for x in each
            if word
        ]
        chunks = labeller.coding.labels
        arcs = Alignments.of(entries, max(x.count(" ") for x in chunks))
        batch = analysis.chain.batch
        labels = Vocabulary(Strings.of(chunks)).find(arcs.chunks)
        tokens = ranges(table.bounds[owner], np.diff(table.bounds)[owner])[arcs.letters]
        scores = np.where(labels == ABSENT, -np.inf, batch.scores[tokens, labels])
        labels = np.maximum(labels, 0)
        lattice = Lattice(
            arcs.source, arcs.target, scores, labels, labels, batch.links, arcs.lengths, n_jobs=1
        )
        chances = np.exp(
            np.minimum(lattice.log_partition() - batch.log_z_and_marginals[0][owner], 0)
        )
        for w, (_, phonemes), chance in zip(owner, entries, chances.tolist(), strict=True):
            results[w].append((phonemes, chance))
        return [sorted(each, key=lambda pair: -pair[1])[:k] for each in results]

    def _spellings(self, words: Iterable[str]) -> list[str]:
        self.tagger.labeller  # noqa: B018  It says if there is no model yet.
        spellings = []
        for number, word in enumerate(checked_texts(words)):
            if len(word) > LONGEST_ENTRY:
                raise InputError(
                    f"word {number} is longer than the limit of {LONGEST_ENTRY} letters"
                )
            spelling = self._cased(word)
            if not self._letters.issuperset(spelling):
                unseen = "".join(dict.fromkeys(x for x in spelling if x not in self._letters))
                warnings.warn(UnseenLetterWarning(number, word, unseen), stacklevel=3)
                spelling = self._readable(word)
            spellings.append(spelling)
        return spellings

    def _cased(self, word: str) -> str:
        word = unicodedata.normalize("NFC", _CASES[self._case](word.strip()))
        # A model from before 0.3.0 has whole syllables for its letters.
        return _HANGUL.sub(lambda x: x[0] if x[0] in self._letters else _with_jamo(x[0]), word)

    def _readable(self, word: str) -> str:
        def known(letter: str) -> str:
            bare = "".join(
                x for x in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(x)
            )
            forms = letter, letter.swapcase(), bare, bare.swapcase()
            return next((form for form in forms if self._letters.issuperset(form)), "")

        return "".join(map(known, self._cased(word)))

    def _around(self, tagger: Contents) -> Contents:
        own = {"letters": sorted(self._letters), "case": self._case, "left_out": self._left_out}
        return Contents("g2p", own | {"tagger": tagger.config}, tagger.arrays)

    def contents(self) -> Contents:
        return self._around(self.tagger.contents())

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        config, pronouncer = contents.config, cls("crf")
        pronouncer.tagger = Tagger.from_contents(contents._replace(config=config["tagger"]))
        modelfile.require(config["case"] in _CASES, "case")
        pronouncer._letters, pronouncer._case = frozenset(config["letters"]), config["case"]
        pronouncer._left_out = int(config["left_out"])
        return pronouncer


def _guess_count(k: int) -> int:
    """Return how many alignments to draw for k pronunciations, since several can give the same."""
    return 3 * k + 2


def _with_jamo(word: str) -> str:
    """Return a word with each Hangul syllable as the two or three letters that it is made of."""
    return _HANGUL.sub(lambda found: unicodedata.normalize("NFD", found[0]), word)


def _table(words: Sequence[str], chunks: Sequence[list[str]] | None = None) -> Table:
    bounds = bounds_of([*map(len, words)])
    labels = None if chunks is None else Strings.of([*chain.from_iterable(chunks)])
    return Table([Strings.of([*"".join(words)])], labels, bounds, placer(bounds))


def _distance(a: list[str], b: list[str]) -> int:
    """The fewest insertions, deletions and substitutions from one to the other."""
    if a == b:
        return 0
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        corner, row[0] = row[0], i
        for j, y in enumerate(b, 1):
            corner, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, corner + (x != y))
    return row[-1]
