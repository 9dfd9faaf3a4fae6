"""`Pronouncer`: from spelling to phonemes, by a tagger that gives each letter its group of them."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self

from zengo.base import modelfile
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.sequences import checked_texts
from zengo.base.writing import FilePath
from zengo.corpus.table import Table
from zengo.tasks.description import listed_settings
from zengo.tasks.progress import ProgressCallback
from zengo.tasks.pronunciation.alignment import Aligner
from zengo.tasks.pronunciation.entries import LONGEST_ENTRY, Entries, checked_entries
from zengo.tasks.pronunciation.error_rates import error_rates
from zengo.tasks.pronunciation.letters import (
    CASES,
    Orthography,
    UnseenLetterWarning,
    as_letters,
    letter_table,
)
from zengo.tasks.pronunciation.options import NETWORK_DEFAULTS, PronouncerOptions
from zengo.tasks.pronunciation.ranking import batches_to_rank, top_pronunciations
from zengo.tasks.saving import Saved, contents_of, model_from_contents, undone_on_failure
from zengo.tasks.tagging.base import fitted_predictor, prediction_workers, predictor_of
from zengo.tasks.tagging.registry import backend_for
from zengo.tasks.tagging.tagger import Tagger

#: A group that occurs less than once in so many entries is not worth a label.
_ENTRIES_PER_OCCURRENCE = 10_000
#: A network's batches are sized to give about so many steps in an epoch, within these limits.
_STEPS_PER_EPOCH = 400
_SMALLEST_BATCH = 16
_LARGEST_BATCH = 256


@with_docstring_entries(
    tagger=docstring_entries(PronouncerOptions),
    network_defaults=f"{listed_settings(NETWORK_DEFAULTS)}.",
)
class Pronouncer(Saved):
    """A grapheme-to-phoneme model, which learns from a lexicon how words are pronounced.

    Words are put in the lexicon's case, if it has only one. A letter that the lexicon never has is
    read as its other case or without its accents if that helps, and is otherwise silent. Either
    way there is a warning.

    Parameters
    ----------
    {tagger}
    n_jobs : int, default=None
        The number of threads. None and -1 mean every core. It may be set at any time.
    **options
        The options that `Tagger` has for that model. A network's `batch_size` grows with the
        lexicon, and these of its defaults differ from a tagger's:
        {network_defaults}

    Attributes
    ----------
    tagger : Tagger
        The tagger. Its tokens are letters, and each label is some phonemes with a space before
        each.

    Examples
    --------
    >>> from zengo import Pronouncer
    >>> lexicon = [("cat", "K AE T"), ("bat", "B AE T"), ("tax", "T AE K S"), ("cab", "K AE B")]
    >>> pronouncer = Pronouncer("crf").fit(lexicon)
    >>> pronouncer.generate(["tab"])
    [['T', 'AE', 'B']]
    """

    def __init__(
        self, tagger: str = "bilstm", *, n_jobs: int | None = None, **options: Any
    ) -> None:
        #: The user's own options, without this class's defaults. Pickles use this name.
        self._given = options
        available = backend_for(tagger).options_type.names()
        defaults = {name: value for name, value in NETWORK_DEFAULTS.items() if name in available}
        self.tagger = Tagger(tagger, n_jobs=n_jobs, **{"scheme": "none", **defaults, **options})
        self._orthography = Orthography()
        self._left_out = 0

    @property
    def n_jobs(self) -> int | None:
        """The number of threads, which is its tagger's."""
        return self.tagger.n_jobs

    @n_jobs.setter
    def n_jobs(self, value: int | None) -> None:
        self.tagger.n_jobs = value

    @property
    def summary(self) -> dict[str, Any]:
        """Its tagger's summary, and as "left_out", how many entries had too rare a group to use."""
        return self.tagger.summary | {"left_out": self._left_out}

    @undone_on_failure
    def fit(
        self,
        entries: Entries,
        *,
        dev: Entries | None = None,
        progress: ProgressCallback | None = None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Align a lexicon's letters with its phonemes, and train the tagger on that.

        Parameters
        ----------
        entries : list of (str, list of str)
            Words with their phonemes, as `zengo.read_lexicon` gives them. The phonemes may also be
            one string, with spaces between them. A word may be listed once for each variant.
        dev : list of (str, list of str), default=None
            Held-out entries, which choose the tagger's settings.
        progress : callable, default=None
            It is called with a `Progress` at each step of training.
        checkpoint : path, default=None
            A file in which a network keeps its best weights so far, and which `zengo.load` opens.
            If the file is there, training resumes from it.

        Returns
        -------
        Pronouncer
            This pronouncer.
        """
        from zengo.tasks.tagging.fitting import fit_tagger  # Generating starts sooner without it.

        lexicon = [(as_letters(word), phonemes) for word, phonemes in checked_entries(entries)]
        if not lexicon:
            raise InputError("there is nothing to train on: the lexicon has no words")
        words = [word for word, _ in lexicon]
        self._orthography = Orthography.learn(words)
        aligner = Aligner(lexicon, self.n_jobs)
        alignments = aligner.align(lexicon)

        kept = _without_rare_groups(alignments)
        self._left_out = len(lexicon) - len(kept)
        self._choose_batch_size(len(kept))
        table = letter_table(
            [words[entry] for entry in kept], [alignments[entry] for entry in kept]
        )
        fit_tagger(
            self.tagger,
            table,
            dev=None if dev is None else self._dev_table(dev, set(words), aligner),
            progress=progress,
            checkpoint=checkpoint,
            enclose=self._enclose,
        )
        return self

    def generate(self, words: Iterable[str]) -> list[list[str]]:
        """Pronounce each word.

        Parameters
        ----------
        words : list of str
            The words' spellings.

        Returns
        -------
        list of list of str
            Each word's phonemes, along its most probable alignment.
        """
        alignments = self.tagger.predict(letter_table(self._spellings(words)))
        return ["".join(groups).split() for groups in alignments]

    def top(self, words: Iterable[str], k: int) -> list[list[tuple[list[str], float]]]:
        """Return the most probable pronunciations of each word.

        Parameters
        ----------
        words : list of str
            The words' spellings.
        k : int
            The most pronunciations to give for each word.

        Returns
        -------
        list of list of (list of str, float)
            For each word, phonemes with their probability over all their alignments, the most
            probable first.
        """
        spellings = self._spellings(words)
        k = checked_count("k", k)
        rank = partial(top_pronunciations, predictor=predictor_of(self.tagger), k=k)
        with prediction_workers(self.tagger) as workers:
            return list(chain.from_iterable(workers.stream(rank, batches_to_rank(spellings, k))))

    def score(self, entries: Entries) -> dict[str, Any]:
        """Pronounce a lexicon's words, and score each against the nearest of its variants.

        Parameters
        ----------
        entries : list of (str, list of str)
            Held-out words with their phonemes.

        Returns
        -------
        dict
            The number of different "words", the share of them that are wrong as "word_error", and
            the edits needed for each true phoneme as "phoneme_error".
        """
        variants: dict[str, list[list[str]]] = {}
        for word, phonemes in checked_entries(entries):
            variants.setdefault(word, []).append(phonemes)
        if not variants:
            raise InputError("there is nothing to score: the lexicon has no words")
        return error_rates(self.generate(variants), variants.values())

    def to(self, device: str) -> Self:
        """Move a network to a PyTorch device. A loaded one starts on the CPU.

        Parameters
        ----------
        device : str
            Such as "cpu", "cuda", "cuda:1" or "mps". Other models take only "cpu".

        Returns
        -------
        Pronouncer
            This pronouncer.
        """
        self.tagger.to(device)
        return self

    def _contents(self) -> Contents:
        """Return what this pronouncer's model file holds."""
        return self._enclose(contents_of(self.tagger))

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        """Rebuild a pronouncer from what `_contents` gave."""
        config = contents.config
        modelfile.require(config["case"] in CASES, "case")
        pronouncer = cls("crf")  # This tagger needs no PyTorch, and is replaced at once.
        pronouncer.tagger = model_from_contents(Tagger, contents._replace(config=config["tagger"]))
        pronouncer._orthography = Orthography(frozenset(config["letters"]), config["case"])
        pronouncer._left_out = int(contents.training.get("left_out", 0))
        return pronouncer

    @property
    def _trained(self) -> object:
        return fitted_predictor(self.tagger)

    def _enclose(self, tagger: Contents) -> Contents:
        """Return the contents of a pronouncer's file, given those of its tagger's."""
        config = {
            "letters": sorted(self._orthography.letters),
            "case": self._orthography.case,
            "tagger": tagger.config,
        }
        training = {**tagger.training, "left_out": self._left_out}
        return Contents("g2p", config, tagger.arrays, training)

    def _choose_batch_size(self, n_entries: int) -> None:
        """Set the tagger's batch size, if it has one and the user has not."""
        options = self.tagger.options
        if "batch_size" in options.names() and "batch_size" not in self._given:
            size = min(max(n_entries // _STEPS_PER_EPOCH, _SMALLEST_BATCH), _LARGEST_BATCH)
            changes: dict[str, Any] = {"batch_size": size}
            self.tagger.options = replace(options, **changes)

    def _dev_table(self, dev: Entries, training_words: set[str], aligner: Aligner) -> Table | None:
        """Return the dev entries that can be used, aligned, or None if none can."""
        usable = []
        for word, phonemes in checked_entries(dev):
            spelling = self._orthography.readable(word)
            # A word that training also has, with another variant, would punish learning it.
            if spelling and spelling not in training_words:
                usable.append((spelling, phonemes))
        if not usable:
            return None
        return letter_table([word for word, _ in usable], aligner.align(usable))

    def _spellings(self, words: Iterable[str]) -> list[str]:
        """Return words in the lexicon's letters, with a warning for each that has others."""
        predictor_of(self.tagger)  # It raises an error if there has been no training.
        orthography = self._orthography
        spellings = []
        for number, word in enumerate(checked_texts(words)):
            if len(word) > LONGEST_ENTRY:
                raise InputError(
                    f"word {number} is longer than the limit of {LONGEST_ENTRY} letters"
                )
            spelling = orthography.normalised(word)
            if not orthography.letters.issuperset(spelling):
                unseen = [letter for letter in spelling if letter not in orthography.letters]
                warning = UnseenLetterWarning(number, word, "".join(dict.fromkeys(unseen)))
                warnings.warn(warning, stacklevel=3)
                spelling = orthography.readable(word)
            spellings.append(spelling)
        return spellings


def _without_rare_groups(alignments: list[list[str]]) -> list[int]:
    """Return the numbers of the entries whose groups are all common enough to be labels."""
    counts = Counter(chain.from_iterable(alignments))
    least_count = len(alignments) / _ENTRIES_PER_OCCURRENCE
    common = {group for group, count in counts.items() if count >= least_count}
    return [entry for entry, groups in enumerate(alignments) if common.issuperset(groups)]
