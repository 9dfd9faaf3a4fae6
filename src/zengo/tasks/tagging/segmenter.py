"""`Segmenter`: words and sentences, learnt from a corpus that shows them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, split_list
from zengo.base.errors import NotFittedError
from zengo.base.modelfile import Contents, plain_settings
from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.parallel import Workers, workers_for
from zengo.base.process import no_collection
from zengo.base.sequences import checked_texts
from zengo.corpus.document import Document, MarkedDocument
from zengo.corpus.read_options import read_options_from
from zengo.corpus.segmenting.scoring import SENTENCE, WORD
from zengo.corpus.text.normal_form import ComposedText
from zengo.corpus.text.running_text import RunningText
from zengo.corpus.tokenising.segmenting_tokeniser import SegmentingTokeniser
from zengo.tasks.description import Description, listed_settings
from zengo.tasks.progress import ProgressCallback, ignore_progress
from zengo.tasks.saving import Saved
from zengo.tasks.tagging.documents.inputs import documents_of
from zengo.tasks.tagging.documents.pipeline import Batch, Marks, by_document, marked_documents
from zengo.tasks.tagging.segmenter_options import SegmenterOptions


class Boundaries(NamedTuple):
    """How probable it is that a word or a sentence starts at each character of a text.

    Attributes
    ----------
    words : ndarray of shape (characters,)
        It is 0 at white space, and 1 at the start of a paragraph.
    sentences : ndarray of shape (characters,), or None
        It is never above `words`. It is None if rules find the sentences, because the corpus did
        not show where they meet.

    Examples
    --------
    >>> from zengo import Segmenter
    >>> segmenter = Segmenter().fit([["今日", "は", "晴れ", "。"]] * 20)
    >>> [boundaries] = segmenter.boundaries(["今日は"])
    >>> (boundaries.words > 0.5).tolist()
    [True, False, True]
    """

    words: Array
    sentences: Array | None


@with_docstring_entries(options=docstring_entries(SegmenterOptions))
class Segmenter(Saved):
    """Splits raw text into words and sentences, by a CRF over its characters.

    It learns from any corpus that shows its words in their raw text: a treebank, texts that come
    with their tokens, or the words of Chinese, Japanese or Thai.

    Parameters
    ----------
    n_jobs : int, default=None
        The number of threads. None and -1 mean every core. It may be set at any time.
    **options
        The options below.

    Other Parameters
    ----------------
    {options}

    Attributes
    ----------
    options : dataclass
        The value of every option. To change one, make a new segmenter.
    summary : dict
        What training saw and what it chose, such as "words", "c2" and "dev_score".

    Examples
    --------
    >>> from zengo import Segmenter
    >>> corpus = [["今日", "は", "晴れ", "。"], ["明日", "は", "雨", "。"]] * 10
    >>> segmenter = Segmenter().fit(corpus)
    >>> [document] = segmenter.annotate(["今日は雨。明日は晴れ。"])
    >>> [sentence.text for sentence in document.sentences]
    ['今日は雨。', '明日は晴れ。']
    >>> document.tokens[0]
    Segment(start=0, end=2, text='今日')
    """

    def __init__(self, *, n_jobs: int | None = None, **options: Any) -> None:
        self.n_jobs = n_jobs
        self.options = SegmenterOptions.from_keywords(options, "a segmenter")
        self.summary: dict[str, Any] = {}
        self._trained: SegmentingTokeniser | None = None

    def fit(
        self,
        corpus: Any,
        *,
        dev: Any = None,
        progress: ProgressCallback | None = None,
        **reading: Any,
    ) -> Self:
        """Learn where words and sentences start.

        Parameters
        ----------
        corpus : list, DataFrame, Dataset or Path
            Files that `zengo.read` reads, or a list of `Sentence` or `Document` objects that have
            their texts and tokens. In a script without spaces, a sentence may also be a list of
            words, or a line with spaces between its words.
        dev : list, DataFrame, Dataset or Path, default=None
            Held-out data of the same kind, which chooses `c2` if that was left open.
        progress : callable, default=None
            It is called with a `Progress` at each step of training.
        **reading
            The options of `zengo.read` for files and tables, such as `encoding`.

        Returns
        -------
        Segmenter
            This segmenter.
        """
        # Segmenting starts sooner without the readers and the optimiser.
        from zengo.tasks.tagging.segmenter_fitting import fit_segmenter

        read_options = read_options_from(reading)
        with Workers(self.n_jobs) as workers:
            self._trained, self.summary = fit_segmenter(
                corpus, dev, self.options, read_options, workers, progress or ignore_progress
            )
        return self

    def annotate(self, texts: Any, **reading: Any) -> list[Document]:
        """Find the words and the sentences of whole documents.

        Parameters
        ----------
        texts : list of str or Document, dict, DataFrame, Dataset or Path
            The documents, in any of the forms that `Tagger.annotate` takes. Any tokens and
            sentences that they have already are not used.
        **reading
            The options of `zengo.read` for files and tables, such as `encoding`.

        Returns
        -------
        list of Document
            One for each text, whose `tokens` and `sentences` have offsets into that text.
        """
        with no_collection():
            documents = documents_of(texts, reading, read_options_from)
            return list(segmented_documents(self, documents))

    def split(self, texts: Iterable[str]) -> list[list[str]]:
        """Return only the words of each text, which is quicker than making their offsets.

        Parameters
        ----------
        texts : list of str
            The texts.

        Returns
        -------
        list of list of str
            The words that `annotate` finds. One that was wrapped onto two lines is made whole.
        """
        with Workers(self.n_jobs) as workers, no_collection():
            documents = [Document(text) for text in checked_texts(texts)]
            answers = by_document(documents, _words, tokeniser_of(self), workers)
            return [list(chain.from_iterable(pieces)) for _, pieces in answers]

    def boundaries(self, texts: Iterable[str]) -> list[Boundaries]:
        """Return the exact probability, under the model, of a boundary before each character.

        Parameters
        ----------
        texts : list of str
            The texts.

        Returns
        -------
        list of Boundaries
            For each text, an array for its words and one for its sentences.
        """
        tokeniser = tokeniser_of(self)
        documents = [Document(text) for text in checked_texts(texts)]
        boundaries = []
        with Workers(self.n_jobs) as workers:
            for _, pieces in by_document(documents, _marginals, tokeniser, workers):
                marginals = np.concatenate(pieces)
                words = np.minimum(marginals[:, WORD] + marginals[:, SENTENCE], 1)
                sentences = np.minimum(marginals[:, SENTENCE], words)
                has_sentences = tokeniser.model.habits.shows_sentences
                boundaries.append(Boundaries(words, sentences if has_sentences else None))
        return boundaries

    def evaluate(self, corpus: Any, **reading: Any) -> dict[str, Any]:
        """Split a corpus's raw paragraphs, and score the result at character offsets.

        Parameters
        ----------
        corpus : list, DataFrame, Dataset or Path
            Held-out data, in any of the forms that `fit` takes.
        **reading
            The options of `zengo.read` for files and tables, such as `encoding`.

        Returns
        -------
        dict
            Under "levels", the "precision", "recall", "f1" and "support" of "words" and, if the
            corpus shows them, of "sentences".
        """
        from zengo.tasks.tagging.segmenter_fitting import read_examples, segmenter_scores

        tokeniser = tokeniser_of(self)
        examples = read_examples(corpus, read_options_from(reading))
        with Workers(self.n_jobs) as workers:
            return {"levels": segmenter_scores(tokeniser, examples, workers)}

    def describe(self) -> Description:
        """Return the segmenter's size and settings, as `zengo inspect` shows them.

        Returns
        -------
        Description
            Its `lines` of text. It has no tables.
        """
        tokeniser = tokeniser_of(self)
        lines = [
            f"A segmenter of {tokeniser.model.patterns.size:,} patterns",
            f"ends sentences {tokeniser.describe_sentences()}",
        ]
        if self.summary:  # One that came with a dictionary has none.
            lines.append(f"trained with {listed_settings(self.summary)}")
        return Description(lines, tables=[])

    def _contents(self) -> Contents:
        tokeniser = tokeniser_of(self)
        training = {
            "options": plain_settings(self.options.values_for_training()),
            "summary": self.summary,
        }
        config = {"tokeniser": tokeniser.settings()}
        return Contents("segmenter", config, tokeniser.arrays(), training)

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        segmenter = cls(**contents.keywords("options", SegmenterOptions.accepts))
        settings = contents.config["tokeniser"]
        tokeniser = SegmentingTokeniser.from_contents(settings, contents)
        segmenter._trained = tokeniser.with_saved_settings(settings)
        segmenter.summary = dict(contents.training.get("summary", {}))
        return segmenter


def tokeniser_of(segmenter: Segmenter) -> SegmentingTokeniser:
    """Return what a segmenter's training produced, or raise a `NotFittedError`."""
    if segmenter._trained is None:
        raise NotFittedError("this Segmenter has not been fitted")
    return segmenter._trained


def segmented_documents(
    segmenter: Segmenter, documents: Iterable[Document], client: Any = None
) -> Iterator[MarkedDocument]:
    """Yield each document's text with the segmenter's tokens and sentences."""
    tokeniser = tokeniser_of(segmenter)
    raw: Iterable[Document] = map(_without_segments, documents)
    if isinstance(documents, list):
        raw = list(raw)
    with workers_for(client, segmenter.n_jobs) as workers:
        yield from marked_documents(raw, _mark, tokeniser, workers)


def _without_segments(document: Document) -> Document:
    return document if document.is_raw else Document(document.text, id=document.id)


def _mark(batch: Batch, tokeniser: SegmentingTokeniser) -> list[Marks]:
    tokeniser.check_scripts(batch.texts)
    return batch.marks(batch.segmentation(tokeniser), ([] for _ in batch.texts))


def _words(batch: Batch, tokeniser: SegmentingTokeniser) -> list[list[str]]:
    tokeniser.check_scripts(batch.texts)
    segmentation = batch.segmentation(tokeniser)
    return split_list(segmentation.columns[0].tolist(), segmentation.text_bounds)


def _marginals(batch: Batch, tokeniser: SegmentingTokeniser) -> list[Array]:
    """Return the probability of each label at each character of each piece."""
    composed_texts = [ComposedText.of(text) for text in batch.texts]
    running = RunningText([composed.text for composed in composed_texts])
    by_text = running.by_character(tokeniser.model.marginals(running))
    return list(map(ComposedText.by_given_character, composed_texts, by_text))
