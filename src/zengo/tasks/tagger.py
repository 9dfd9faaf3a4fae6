"""`Tagger`: tokens in, labels out."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array
from zengo.base.errors import InputError, NotFittedError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import MOST_LABELS
from zengo.base.shards import Workers, cut, workers_for
from zengo.corpus.block import Request
from zengo.corpus.remote import RemoteTable, loaded, pieces_of, shards_of
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import CHUNK_SIZE
from zengo.corpus.table import Table
from zengo.corpus.tokeniser import Tokeniser
from zengo.spans.coding import Coding
from zengo.spans.counts import Counts
from zengo.spans.metrics import Report
from zengo.spans.scheme import Span
from zengo.tasks.dev import Scorer
from zengo.tasks.gazetteer import Gazetteer
from zengo.tasks.inputs import labelled_table, plain_table
from zengo.tasks.labeller import Analysis, Labeller, annotation_of
from zengo.tasks.models import options_for, scoring_from
from zengo.tasks.networks.options import NetworkOptions
from zengo.tasks.options import LabelOptions, Progress
from zengo.tasks.saving import Saved

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer
    from zengo.tasks.networks.scoring import NetworkScoring

T = TypeVar("T")
Sentences = Iterable[Any]
Labels = Iterable[Iterable[Any]] | None
Corpus = Sentences | Table | RemoteTable | os.PathLike[str]


class Tagger(Saved):
    """A sequence labeller: "crf", with built-in features; "hmm"; or a network such as "bilstm".
    Keyword options are those of `Options`, `MarkovOptions` or `NetworkOptions`.

    Wherever it takes sentences, each is a `Sentence`, a list of words, a list of (word, extra
    columns...) rows, a raw text to tokenise or, for a network, a matrix of frames. Among training
    labels and `fixed` ones, None leaves a token free and a set allows any of its labels.
    """

    def __init__(self, model: str = "crf", *, n_jobs: int | None = None, **options: Any) -> None:
        self.model, self.n_jobs = model, n_jobs
        self.options: Any = options_for(model, options)
        self.whole_sequence = bool(options.get("whole_sequence"))
        #: The settings that training ended up with, and what it saw.
        self.summary: dict[str, Any] = {}
        #: The CoNLL-U or KNP column that the labels came from.
        self.conllu_column: str | None = None
        self.tokeniser = Tokeniser()
        self._labeller: Labeller | None = None

    def fit(
        self,
        sentences: Corpus,
        labels: Labels = None,
        *,
        dev: Corpus | tuple[Any, Any] | None = None,
        progress: Callable[[Progress], None] = lambda _: None,
        unlabelled_text: Corpus | None = None,
        checkpoint: FilePath | None = None,
        client: Any = None,
        wrap: Callable[[Contents], Contents] = lambda contents: contents,
    ) -> Self:
        """Train on labelled sentences. `dev` is more of them, or a pair (sentences, labels). Each
        may be a file's `Path`, which the workers of a Dask `client` then read for themselves.

        An HMM goes on with EM on any `unlabelled_text`. A network keeps its best weights so far
        in the `checkpoint` file, which `zengo.load` opens, and resumes from that file if it is
        there; a model built on this one gives `wrap`, to make the checkpoint its own.
        """
        from zengo.tasks.training import Job, train_tagger  # Tagging starts sooner without it.

        def adopt(labeller: Labeller, summary: dict[str, Any], tokeniser: Tokeniser) -> None:
            self._labeller, self.summary, self.tokeniser = labeller, summary, tokeniser

        job = Job(
            self.model, self.options, adopt, progress, checkpoint, lambda: wrap(self.contents())
        )
        with workers_for(client, self.n_jobs) as workers:
            train_tagger(job, sentences, labels, dev, unlabelled_text, workers, self.n_jobs)
        return self

    @property
    def is_network(self) -> bool:
        return isinstance(self.options, NetworkOptions)

    def to(self, device: str) -> Self:
        """Move a network to a PyTorch device. A loaded one starts on the CPU."""
        if self.is_network:
            cast("NetworkScoring", self.labeller.model).move(device)
        elif device != "cpu":
            raise InputError(f"a {self.model} tagger runs only on the CPU")
        return self

    def with_analyzer(self, analyzer: "Analyzer") -> Self:
        """A tagger that splits raw text with this analyser. Its model file does not keep that."""
        from zengo.tasks.japanese import AnalysingTokeniser

        tagger = object.__new__(type(self))
        vars(tagger).update(
            vars(self), tokeniser=AnalysingTokeniser(analyzer, self.labeller.columns)
        )
        return tagger

    @contextmanager
    def workers(self, client: Any = None) -> Iterator[Workers]:
        """Threads for shards; or just one, for a network, which has PyTorch's."""
        if self.is_network and client is None:
            from zengo.nn.weights import threads

            with threads(self.n_jobs), Workers(1) as workers:
                yield workers
        else:
            with workers_for(client, self.n_jobs) as workers:
                yield workers

    @property
    def labeller(self) -> Labeller:
        if self._labeller is None:
            raise NotFittedError("this Tagger has not been fitted")
        return self._labeller

    @property
    def labels(self) -> list[str]:
        """Every label that `predict` can give."""
        return list(self.labeller.coding.names)

    def tokenise(self, text: str) -> Sentence:
        """Raw text as tokens with character offsets, split as `predict` would split it."""
        return self.tokeniser.split([text])[0]

    def predict(self, sentences: Corpus, fixed: Labels = None, *, client: Any = None) -> list[Any]:
        """Each sentence's labels, in the training data's scheme; or its one label."""
        return self._ask(Analysis.labels, sentences, fixed, client)

    def stream(self, tokens: Iterable[Any]) -> Iterator[str]:
        """One sequence's labels as its tokens arrive, for a network that sees a fixed way ahead.
        They are the labels of the best path, each given once no later token could change it."""
        if not self.is_network:
            raise InputError(f"a {self.model} tagger needs whole sentences, so it cannot stream")
        if self.labeller.gazetteer:
            raise InputError("a gazetteer's phrases need whole sentences, so it cannot stream")
        if isinstance(tokens, str):
            raise InputError("a stream is made of tokens; split the text first")
        tables = (
            replace(plain_table([[token]], self.tokeniser), place=lambda _, t=t: f"token {t}")  # type: ignore[misc]
            for t, token in enumerate(tokens)
        )
        steps = cast("NetworkScoring", self.labeller.model).stream(tables)
        return self.labeller.coding.write_each(steps)

    def hidden_states(self, sentences: Sentences) -> list[Array]:
        """For each sentence, what a network's output layer sees at each token."""
        if not self.is_network:
            raise InputError(f"a {self.model} tagger has no hidden states")
        table = plain_table(sentences, self.tokeniser, self.whole_sequence)
        return cast("NetworkScoring", self.labeller.model).hidden_states(
            self.labeller.readable(table)
        )

    def spans(
        self, sentences: Corpus, fixed: Labels = None, *, client: Any = None
    ) -> list[list[Span]]:
        """The predicted spans, with their probabilities. A plain label is a span of one token."""
        return self._ask(Analysis.spans, sentences, fixed, client)

    def span_probability(self, sentence: Any, start: int, end: int, label: str) -> float:
        """The probability that exactly tokens `start` to `end - 1` form a span of this type."""
        analysis = self.labeller.analyse(plain_table([sentence], self.tokeniser))
        return analysis.span_probabilities([[(start, end, label)]], lambda _: "the span")[0][0]

    def confidences(self, sentences: Sentences, fixed: Labels = None) -> list[Any]:
        """For each token, the probability of its predicted label; within a span, that it has
        that place (first, inner, last or only) in a span of that type."""
        return self._ask(Analysis.confidences, sentences, fixed)

    def top(
        self, sentences: Sentences, k: int, fixed: Labels = None
    ) -> list[list[tuple[Any, float]]]:
        """Each sentence's k most probable labellings, with their probabilities."""
        return self._ask(lambda analysis: analysis.top(k), sentences, fixed)

    def entropy(self, sentences: Sentences, fixed: Labels = None) -> list[float]:
        """How unsure the tagger is of each sentence, in nats. High ones are worth labelling."""
        return self._ask(Analysis.entropies, sentences, fixed)

    def counts(
        self, sentences: Sentences, label: str, fixed: Labels = None, *, after: str | None = None
    ) -> list[Counts]:
        """For each sentence, the distribution of its number of spans of this type; or of those
        that come right `after` one of that type."""
        return self._ask(lambda analysis: analysis.counts(label, after), sentences, fixed)

    def count(self, sentences: Sentences, label: str, *, after: str | None = None) -> Counts:
        """As `counts`, for all the sentences together."""
        return Counts.total(self.counts(sentences, label, after=after))

    def evaluate(
        self,
        sentences: Sentences | Table,
        labels: Labels = None,
        *,
        strict: bool = False,
        scheme: str = "auto",
        report: FilePath | None = None,
        title: str = "zengo report",
    ) -> Report:
        """Tag labelled sentences and score the result as `zengo.evaluate` does. `report` is an
        HTML file to write, with intervals, confusions, calibration and the worst errors."""
        table = labelled_table(sentences, labels, self.tokeniser, self.whole_sequence)
        scorer = Scorer(
            table.targets(self.whole_sequence), self.labeller.coding, self.options.unlabelled
        )

        def query(analysis: Analysis) -> tuple[Array, Array]:
            return analysis.label_ids(), analysis.chances() if report else np.empty(0)

        predicted, chances = map(
            np.concatenate, zip(*self._map(query, table, False, None), strict=True)
        )
        scores = scorer.report(predicted, strict, scheme)
        if report is not None:
            from zengo.tasks.reporting import write_report

            sure = chances if bool(scores["scheme"]) == bool(self.labeller.coding.scheme) else None
            write_report(report, title, table, scorer.names, (scorer.gold, predicted), scores, sure)
        return scores

    def request(self, format: str, column: str | None, labelled: bool | None) -> Request:
        """How to read a file for this model."""
        return Request(
            format,
            column,
            labelled,
            inputs=self.labeller.columns,
            known_labels=self.labels,
            tokeniser=self.tokeniser,
            conllu_column=self.conllu_column,
            labels_as_input=not self.labeller.gazetteer
            and self.labeller.model.reads_as_input(self.labels),
            chunk_size=min(CHUNK_SIZE, 20 * self.labeller.tokens_at_once),
            whole_sequence=self.whole_sequence,
        )

    def contents(self) -> Contents:
        labeller = self.labeller
        config = {
            "model": self.model,
            "options": modelfile.plain_settings(asdict(self.options)),
            "labels": labeller.coding.labels,
            "scheme": labeller.coding.scheme,
            "threshold": labeller.threshold,
            "tokeniser": self.tokeniser.settings(),
            "conllu_column": self.conllu_column,
            "summary": self.summary,
        }
        _, own, arrays = labeller.model.contents()
        listed = labeller.gazetteer.arrays() if labeller.gazetteer else {}
        return Contents("tagger", own | config, arrays | listed)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        config = contents.config
        tagger, labels = cls(config["model"], **config["options"]), [*map(str, config["labels"])]
        modelfile.require(0 < len({*labels}) == len(labels) <= MOST_LABELS, "labels")
        coding = Coding(labels, config["scheme"])
        model = scoring_from(contents, tagger.model, tagger.options, coding)
        modelfile.require(model.links.spans_every_length(), "transitions")
        threshold = LabelOptions(decoding=config["threshold"] or "viterbi").threshold
        modelfile.require(threshold is None or coding.spans.outside is not None, "threshold")
        gazetteer = Gazetteer.from_contents(contents) if tagger.options.gazetteer else None
        tagger._labeller = Labeller(model, coding, threshold, tagger.whole_sequence, gazetteer)
        tagger.tokeniser = Tokeniser.from_settings(config["tokeniser"])
        tagger.summary, column = dict(config["summary"]), config["conllu_column"]
        tagger.conllu_column = None if column is None else str(column)
        return tagger

    def _unsaved(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "tokeniser": self.tokeniser}

    def _ask(
        self,
        query: Callable[[Analysis], list[T]],
        sentences: Corpus,
        fixed: Labels,
        client: Any = None,
    ) -> list[T]:
        given: Any = sentences
        if fixed is not None and self.whole_sequence:
            raise InputError("this tagger labels whole sequences, so no label can be fixed")
        if fixed is not None:
            given = labelled_table(given, fixed, self.tokeniser)
        elif not isinstance(given, os.PathLike):
            given = plain_table(given, self.tokeniser, self.whole_sequence)
        return list(chain.from_iterable(self._map(query, given, fixed is not None, client)))

    def _map(
        self,
        query: Callable[[Analysis], T],
        given: Table | os.PathLike[str],
        fixed: bool,
        client: Any,
    ) -> list[T]:
        with self.workers(client) as workers:
            if isinstance(given, Table):
                shards = [
                    *shards_of(given, cut(given.bounds, self.labeller.tokens_at_once), workers)
                ]
            else:
                pieces = pieces_of(given, self.request("auto", None, None), "utf-8", workers)
                shards = [piece.table for piece in pieces]
            return list(workers.over(_answered, shards, self, query, fixed))


def _answered(shard: Any, tagger: Tagger, query: Callable[[Analysis], T], fixed: bool) -> T:
    table = loaded(shard)
    labels = annotation_of(table, tagger.options.unlabelled) if fixed else None
    return query(tagger.labeller.analyse(table, labels))


def _unpickle(data: bytes) -> Tagger:
    """Pickles of format 1 name this function."""
    return Tagger.from_contents(modelfile.from_bytes(data, "pickle"))
