"""The methods of `Tagger` that answer for sentences and texts, with Python objects."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.joint_labels import by_column
from zengo.base.process import no_collection
from zengo.corpus.loading.arguments import is_corpus
from zengo.corpus.loading.sharding import load_shard, shards_of
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.engine import Histograms
from zengo.spans.counts import Counts, total_count
from zengo.spans.span import Span
from zengo.tasks.tagging.base import (
    TaggerBase,
    prediction_workers,
    predictor_of,
    require_fixable_labels,
)
from zengo.tasks.tagging.data.annotations import annotation_of
from zengo.tasks.tagging.data.inputs import labelled_table, only_sentence, unlabelled_table
from zengo.tasks.tagging.predictions import Predictions

T = TypeVar("T")
#: Sentences in any of the forms that the docstring of `Tagger` lists.
Sentences = Iterable[Any] | Table | os.PathLike[str]
#: For each sentence, a label, a set of labels or None for each token.
Labels = Iterable[Iterable[Any]]


class SentenceQueries(TaggerBase):
    """The part of `Tagger` that answers for sentences."""

    def predict(
        self, sentences: Sentences, fixed: Labels | None = None, *, client: Any = None
    ) -> list[list[str]] | list[str]:
        """Predict the labels of each sentence.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts, in any of the forms that `Tagger` lists.
        fixed : list of list, default=None
            Labels that are already known: for each token a label, a set of possible labels, or
            None. The other tokens' labels are predicted given these.
        client : distributed.Client, default=None
            A Dask client, whose workers then do the work.

        Returns
        -------
        list of list of str
            A label for each token, in the scheme of the training data. If the tagger labels whole
            sequences, each sentence has a single string in place of a list. Of nested spans,
            the labels show the outermost, and `spans` gives them all. Labels that were learnt from
            several columns have a tab between their values, which `predict_columns` takes apart.
        """
        return self._query(lambda predictions: predictions.labels(), sentences, fixed, client)

    def predict_columns(
        self, sentences: Sentences, fixed: Labels | None = None, *, client: Any = None
    ) -> list[dict[str, list[str]]]:
        """Predict several columns of labels at once, for a tagger that was trained on those.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.
        client : distributed.Client, default=None
            A Dask client, whose workers then do the work.

        Returns
        -------
        list of dict
            For each sentence, its tokens' labels under the name of each of the `label_columns`.
        """
        names = self.label_columns
        if not names or self.whole_sequence:
            raise InputError("this tagger has only one column of labels; use predict")
        return [
            by_column(labels, names) for labels in self.predict(sentences, fixed, client=client)
        ]

    def spans(
        self, sentences: Sentences, fixed: Labels | None = None, *, client: Any = None
    ) -> list[list[Span]]:
        """Predict the spans of each sentence, with their probabilities.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.
        client : distributed.Client, default=None
            A Dask client, whose workers then do the work.

        Returns
        -------
        list of list of Span
            Each span's `start` and `end` count tokens. A plain label is a span of one token. If
            the training data's spans overlap, so may these. They come by start, the longest first.
        """
        return self._query(lambda predictions: predictions.spans(), sentences, fixed, client)

    def span_probability(self, sentence: Any, start: int, end: int, label: str) -> float:
        """Return the probability that exactly these tokens form a span of this type.

        Parameters
        ----------
        sentence : list of str, str or Sentence
            One sentence or raw text.
        start : int
            The number of the span's first token, from 0.
        end : int
            The number of the token after its last.
        label : str
            The span's type, such as "PER".

        Returns
        -------
        float
            The sum of the probabilities of all the labellings that have this span.
        """
        predictions = predictor_of(self).predict(unlabelled_table([sentence], self.tokeniser))
        [[probability]] = predictions.span_probabilities(
            [[(start, end, label)]], place=lambda _: "the span"
        )
        return probability

    def confidences(
        self, sentences: Sentences, fixed: Labels | None = None
    ) -> list[list[float]] | list[float]:
        """Return the probability of each token's predicted label.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.

        Returns
        -------
        list of list of float
            A probability for each label that `predict` gives. Within a span, it is the
            probability that the token has that place (first, inner, last or only) in a span of
            that type. For nested spans, it is that of the outermost layer's chain.
        """
        return self._query(lambda predictions: predictions.confidences(), sentences, fixed)

    def top(
        self, sentences: Sentences, k: int, fixed: Labels | None = None
    ) -> list[list[tuple[list[str] | str, float]]]:
        """Return the most probable labellings of each sentence.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        k : int
            The most labellings to give for each sentence.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.

        Returns
        -------
        list of list of (labels, float)
            For each sentence, its labellings with their probabilities, the most probable first.
            For nested spans, they are those of the outermost layer's chain.
        """
        return self._query(lambda predictions: predictions.top(k), sentences, fixed)

    def entropy(self, sentences: Sentences, fixed: Labels | None = None) -> list[float]:
        """Return how unsure the tagger is of each sentence.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.

        Returns
        -------
        list of float
            The entropy of the distribution over each sentence's labellings, in nats. For nested
            spans, it is that of the outermost layer's chain.
        """
        return self._query(lambda predictions: predictions.entropies(), sentences, fixed)

    def counts(
        self,
        sentences: Sentences,
        label: str,
        fixed: Labels | None = None,
        *,
        after: str | None = None,
    ) -> list[Counts]:
        """Return, for each sentence, the distribution of its number of spans of a type.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        label : str
            The type of span to count, or a plain label.
        fixed : list of list, default=None
            Labels that are already known, as for `predict`.
        after : str, default=None
            Count only the spans that come right after a span of this type.

        Returns
        -------
        list of Counts
            The exact distribution under the model, for each sentence.
        """
        return self._query(lambda predictions: predictions.counts(label, after), sentences, fixed)

    def count(self, sentences: Sentences, label: str, *, after: str | None = None) -> Counts:
        """Return the distribution of the number of spans of a type in all the sentences together.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts.
        label : str
            The type of span to count, or a plain label.
        after : str, default=None
            Count only the spans that come right after a span of this type.

        Returns
        -------
        Counts
            The exact distribution under the model, with its mean and intervals.
        """

        def total_of(predictions: Predictions) -> list[Histograms]:
            return [predictions.histograms(label, after).total()]

        return total_count(self._query(total_of, sentences, fixed=None))

    def stream(self, tokens: Iterable[Any]) -> Iterator[str]:
        """Label one sequence as its tokens arrive.

        This needs a network that sees only a fixed way ahead, such as "lookahead" or "cnn".

        Parameters
        ----------
        tokens : iterable
            Words, rows of a word and its extra columns, or frames. It may be endless.

        Returns
        -------
        iterator of str
            The labels of the best path, each as soon as no later token could change it.
        """
        if not self.capabilities.streaming:
            raise self._unsupported("needs whole sentences, so it cannot stream")
        predictor = predictor_of(self)
        if predictor.gazetteer:
            raise InputError("a gazetteer's phrases need whole sentences, so it cannot stream")
        if isinstance(tokens, str):
            raise InputError("a stream is made of tokens; split the text first")
        tables = (self._table_of_token(token, number) for number, token in enumerate(tokens))
        return predictor.stream(tables)

    def hidden_states(self, sentences: Iterable[Any]) -> list[Array]:
        """Return what a network's output layer sees at each token.

        Parameters
        ----------
        sentences : list
            The sentences or raw texts.

        Returns
        -------
        list of ndarray of shape (tokens, width)
            A matrix for each sentence. For nested spans, the network is the outermost layer's.
        """
        if not self.capabilities.hidden_states:
            raise self._unsupported("has no hidden states")
        table = unlabelled_table(sentences, self.tokeniser, self.whole_sequence)
        predictor = predictor_of(self)
        return predictor.scorer.hidden_states(predictor.scorer_input(table))

    def tokenise(self, text: str) -> Sentence:
        """Split a raw text into tokens, as `predict` would split it.

        Parameters
        ----------
        text : str
            One text.

        Returns
        -------
        Sentence
            Its `tokens`, with their character `offsets` in the text.
        """
        if not isinstance(text, str):
            raise InputError(f"tokenise takes one string, not a {type(text).__name__}")
        [sentence] = self.tokeniser.split([text])
        self.tokeniser.require_split([sentence])
        return sentence

    def _table_of_token(self, token: Any, number: int) -> Table:
        table = unlabelled_table([[token]], self.tokeniser)
        return replace(table, place=lambda _: f"token {number}")

    def _query(
        self,
        query: Callable[[Predictions], list[T]],
        sentences: Any,
        fixed: Labels | None,
        client: Any = None,
    ) -> list[T]:
        """Return a query's answer for each sentence."""
        if fixed is None and client is None:
            # A request is often one sentence, for which a table would take longer than the tagging.
            columns = only_sentence(sentences, self.tokeniser)
            predictions = predictor_of(self).predict_sentence(columns) if columns else None
            if predictions is not None:
                return query(predictions)
        with no_collection():
            if fixed is not None:
                require_fixable_labels(self)
                table = labelled_table(sentences, fixed, self.tokeniser)
                sentences = self.tokeniser.with_columns(table)
            elif not is_corpus(sentences):
                sentences = unlabelled_table(sentences, self.tokeniser, self.whole_sequence)
            answers = query_batches(self, query, sentences, client, fixes_labels=fixed is not None)
            return list(chain.from_iterable(answers))


def query_batches(
    tagger: TaggerBase,
    query: Callable[[Predictions], T],
    corpus: Any,
    client: Any = None,
    *,
    fixes_labels: bool = False,
) -> list[T]:
    """Cut a table, or a corpus to read, into batches, and return a query's answer for each.

    With `fixes_labels`, the predictions must agree with the table's labels.
    """
    with prediction_workers(tagger, client) as workers:
        if isinstance(corpus, Table):
            ranges = predictor_of(tagger).batch_ranges(corpus)
            shards = list(shards_of(corpus, ranges, workers))
        else:
            # Sentences in memory start sooner without the readers of files.
            from zengo.tasks.tagging.file_io.chunks import shards_to_tag

            shards = shards_to_tag(tagger, corpus, workers)
        return list(workers.map_shards(_query_shard, shards, tagger, query, fixes_labels))


def _query_shard(
    shard: Any, tagger: TaggerBase, query: Callable[[Predictions], T], fixes_labels: bool
) -> T:
    table = load_shard(shard)
    fixed = annotation_of(table, tagger.options.unlabelled) if fixes_labels else None
    return query(predictor_of(tagger).predict(table, fixed))
