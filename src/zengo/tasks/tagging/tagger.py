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
from zengo.corpus.arguments import is_corpus
from zengo.corpus.options import Layout, ReadOptions
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.sentence import Sentence
from zengo.corpus.sharding import loaded, shards_of
from zengo.corpus.source import CHUNK_SIZE
from zengo.corpus.table import Table
from zengo.corpus.tabulating import Purpose, Tabulated, tabulate
from zengo.corpus.tokeniser import Tokeniser
from zengo.spans.counts import Counts
from zengo.spans.label_encoder import LabelEncoder
from zengo.spans.metrics import Report
from zengo.spans.scheme import Span
from zengo.tasks.saving import Saved
from zengo.tasks.tagging.backends import is_network, options_for, scoring_from
from zengo.tasks.tagging.dictionaries import open_analyzer, saved_tokeniser, with_analyzer
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.inputs import labelled_table, plain_table
from zengo.tasks.tagging.labeller import Analysis, Labeller, annotation_of
from zengo.tasks.tagging.options import LabelOptions, Progress
from zengo.tasks.tagging.tuning import Scorer

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer
    from zengo.tasks.tagging.backends.neural.scoring import NetworkScoring

T = TypeVar("T")
Sentences = Iterable[Any]
Labels = Iterable[Iterable[Any]] | None
Corpus = Sentences | Table | os.PathLike[str]


class Tagger(Saved):
    """A sequence labeller: "crf", with built-in features; "hmm"; or a network such as "bilstm".
    Keyword options are those of `Options`, `MarkovOptions` or `NetworkOptions`, which include the
    options of `zengo.read`. `dictionary` is a Japanese dictionary's name or folder, with any
    `user` dictionaries, or an `Analyzer`; the tagger then splits text with it.

    Wherever it takes sentences, each is a `Sentence`, a `Document`, a list of words, a list of
    (word, extra columns...) rows, a raw text to tokenise or, for a network, a matrix of frames.
    Among training labels and `fixed` ones, None leaves a token free and a set allows any of its
    labels.
    """

    #: How its training file was laid out, as far as the user or the format named that.
    layout = Layout()
    _analyzer: "Analyzer | None" = None
    _FIXED_ARGUMENTS = "model", "dictionary", "user"

    def __init__(
        self,
        model: str = "crf",
        *,
        n_jobs: int | None = None,
        dictionary: "FilePath | Analyzer | None" = None,
        user: FilePath | Iterable[FilePath] = (),
        skip_bad_rows: bool = False,
        **options: Any,
    ) -> None:
        self.model, self.n_jobs = model, n_jobs
        self.options: Any = options_for(model, options)
        #: The settings that training ended up with, and what it saw.
        self.summary: dict[str, Any] = {}
        self.tokeniser = Tokeniser()
        self._analyzer = open_analyzer(dictionary, user, skip_bad_rows, self.options.encoding)
        self._labeller: Labeller | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "threshold":
            raise AttributeError("a threshold is set as the tagger's decoding")
        super().__setattr__(name, value)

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
        """Train on labelled sentences or on documents. `dev` is more of them, or a pair
        (sentences, labels). Each may instead be a `DataFrame`, a `Dataset`, a file's `Path` or a
        list of those paths, which the workers of a Dask `client` then read for themselves.

        An HMM goes on with EM on any `unlabelled_text`. A network keeps its best weights so far
        in the `checkpoint` file, which `zengo.load` opens, and resumes from that file if it is
        there; a model built on this one gives `wrap`, to make the checkpoint its own.
        """
        from zengo.tasks.tagging.training import (  # Tagging starts sooner without it.
            Job,
            train_tagger,
        )

        def adopt(labeller: Labeller, summary: dict[str, Any], reading: ReadOptions) -> None:
            self._labeller = labeller
            self.summary = summary
            self.tokeniser = reading.tokeniser
            self.layout = reading.layout

        def contents() -> Contents:
            return wrap(self.contents())

        job = Job(self.model, self.options, self._analyzer, adopt, progress, checkpoint, contents)
        with workers_for(client, self.n_jobs) as workers:
            train_tagger(job, sentences, labels, dev, unlabelled_text, workers, self.n_jobs)
        return self

    @property
    def whole_sequence(self) -> bool:
        """Whether it gives one label to each sequence, and not one to each token."""
        return bool(getattr(self.options, "whole_sequence", False))

    @property
    def is_network(self) -> bool:
        return is_network(self.model)

    def to(self, device: str) -> Self:
        """Move a network to a PyTorch device. A loaded one starts on the CPU."""
        if self.is_network:
            cast("NetworkScoring", self.labeller.model).move(device)
        elif device != "cpu":
            raise InputError(f"a {self.model} tagger runs only on the CPU")
        return self

    def with_analyzer(self, analyzer: "Analyzer") -> Self:
        """A tagger that splits raw text with this analyser. If the model was trained with a
        dictionary, the analyser must have the same one."""
        tagger = object.__new__(type(self))
        tokeniser = with_analyzer(self.tokeniser, analyzer, self.labeller.columns)
        vars(tagger).update(vars(self), tokeniser=tokeniser)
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

    @property
    def decoding(self) -> str | float:
        """How labels are chosen: "viterbi", or the probability above which a span is predicted.

        It may be set at any time. Setting "auto" goes back to what training chose.
        """
        if self._labeller is None:
            return cast(str | float, self.options.decoding)
        return self._labeller.threshold or "viterbi"

    @decoding.setter
    def decoding(self, decoding: str | float) -> None:
        options = replace(self.options, decoding=decoding)
        threshold = self.summary.get("threshold") if decoding == "auto" else options.threshold
        if self._labeller is not None:
            options.require_fitting_decoding(self._labeller.coding.spans.outside is not None)
            self._labeller = replace(self._labeller, threshold=threshold)
        self.options = options

    def tokenise(self, text: str) -> Sentence:
        """Raw text as tokens with character offsets, split as `predict` would split it."""
        if not isinstance(text, str):
            raise InputError(f"tokenise takes one string, not a {type(text).__name__}")
        [sentence] = self.tokeniser.split([text])
        self.tokeniser.require_split([sentence])
        return sentence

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
        sentences: Corpus,
        labels: Labels = None,
        *,
        strict: bool = False,
        scheme: str = "auto",
        report: FilePath | None = None,
        title: str = "zengo report",
    ) -> Report:
        """Tag labelled sentences and score the result as `zengo.evaluate` does. `report` is an
        HTML file to write, with intervals, confusions, calibration and the worst errors."""
        from zengo.tasks.tagging.corpora import scoring_table

        if report is not None:
            from zengo.corpus.outputs import check_output
            from zengo.tasks.diagnosis.page import REPORT

            check_output(report, REPORT)
        reading = self.reading_options(labelled=True)
        table = scoring_table(sentences, labels, reading, scheme, self.options.unlabelled)
        scorer = Scorer(
            table.targets(self.whole_sequence), self.labeller.coding, self.options.unlabelled
        )

        def query(analysis: Analysis) -> tuple[Array, Array]:
            return analysis.steps, analysis.chances() if report else np.empty(0)

        steps, chances = map(
            np.concatenate, zip(*self._map(query, table, False, None), strict=True)
        )
        predicted = scorer.numbers(steps)
        scores = scorer.report(predicted, strict, scheme)
        if report is not None:
            from zengo.tasks.diagnosis.report import write_report

            sure = chances if bool(scores["scheme"]) == bool(self.labeller.coding.scheme) else None
            write_report(report, title, table, scorer.names, (scorer.gold, predicted), scores, sure)
        return scores

    def reading_options(self, labelled: bool | None, **given: Any) -> ReadOptions:
        """Return how to read a file for this model, `given` any options of `zengo.read`.

        The columns that were named for training come as its layout, which applies where it fits.
        """
        format = self.options.format if labelled else "auto"
        return ReadOptions(
            **{"format": format, "encoding": self.options.encoding, "offsets": self.options.offsets}
            | given,
            labelled=labelled,
            whole_sequence=self.whole_sequence,
            inputs=self.labeller.columns - self.tokeniser.added_columns,
            known_labels=self.labels,
            tokeniser=self.tokeniser,
            layout=self.layout,
            chunk_size=min(CHUNK_SIZE, 20 * self.labeller.tokens_at_once),
        )

    def tabulated(self, block: ParsedChunk, purpose: Purpose) -> Tabulated:
        """Return part of a file as this model reads it."""
        part = tabulate(block, self.tokeniser, purpose)
        if block.table is not None:
            self.labeller.require_inputs(block.table)
        return part

    def contents(self) -> Contents:
        labeller, unsaved = self.labeller, self.options.corpus_options()
        options = {name: x for name, x in asdict(self.options).items() if name not in unsaved}
        config = {
            "model": self.model,
            "options": modelfile.plain_settings(options),
            "labels": labeller.coding.labels,
            "scheme": labeller.coding.scheme,
            "threshold": labeller.threshold,
            "tokeniser": self.tokeniser.settings(),
            "opens_outside": labeller.coding.opens_outside,
            "layout": self.layout.settings(),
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
        coding = LabelEncoder(labels, config["scheme"], bool(config.get("opens_outside")))
        model = scoring_from(contents, tagger.model, tagger.options, coding)
        modelfile.require(model.links.spans_every_length(), "transitions")
        threshold = LabelOptions(decoding=config["threshold"] or "viterbi").threshold
        modelfile.require(threshold is None or coding.spans.outside is not None, "threshold")
        gazetteer = Gazetteer.from_contents(contents) if tagger.options.gazetteer else None
        tagger._labeller = Labeller(model, coding, threshold, tagger.whole_sequence, gazetteer)
        tagger.tokeniser = saved_tokeniser(config["tokeniser"])
        tagger.summary = dict(config["summary"])
        # Until 0.3.0 a model remembered only its CoNLL-U or KNP column.
        layout = config["layout"] if "layout" in config else {"column": config["conllu_column"]}
        tagger.layout = Layout.from_settings(layout)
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
            given = self.tokeniser.with_columns(labelled_table(given, fixed, self.tokeniser))
        elif not is_corpus(given):
            given = plain_table(given, self.tokeniser, self.whole_sequence)
        return list(chain.from_iterable(self._map(query, given, fixed is not None, client)))

    def _map(
        self,
        query: Callable[[Analysis], T],
        given: Corpus,
        fixed: bool,
        client: Any,
    ) -> list[T]:
        with self.workers(client) as workers:
            if isinstance(given, Table):
                shards = [
                    *shards_of(given, cut(given.bounds, self.labeller.tokens_at_once), workers)
                ]
            else:
                from zengo.tasks.tagging.corpora import shards_to_tag

                size = self.labeller.tokens_at_once
                shards = shards_to_tag(
                    given, self.reading_options(None), self.tabulated, size, workers
                )
            return list(workers.over(_answered, shards, self, query, fixed))


def _answered(shard: Any, tagger: Tagger, query: Callable[[Analysis], T], fixed: bool) -> T:
    table = loaded(shard)
    labels = annotation_of(table, tagger.options.unlabelled) if fixed else None
    return query(tagger.labeller.analyse(table, labels))


def _unpickle(data: bytes) -> Tagger:
    """Pickles of format 1 name this function."""
    return Tagger.from_contents(modelfile.from_bytes(data, "pickle"))
