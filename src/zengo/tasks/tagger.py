"""`Tagger`: tokens in, labels out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, pieces
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import as_lists, checked_bounds
from zengo.base.shards import Workers, cut
from zengo.corpus.block import Request
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, sentence_of
from zengo.corpus.tokeniser import Tokeniser
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Model
from zengo.crf.templates import Templates
from zengo.spans.coding import Coding
from zengo.spans.metrics import Report
from zengo.tasks.labeller import Labeller, score_table

T = TypeVar("T")
MODELS = ("crf",)
_TOKENS_PER_SHARD = 40_000


class Progress(NamedTuple):
    """Training's state: its stage, of how many, and the iterations done in that stage."""

    stage: int
    stages: int
    description: str
    iteration: int
    iterations: int


class Tagger:
    """A sequence labeller with built-in features.

    Wherever it takes sentences, each is a `Sentence`, a list of words, a list of (word, extra
    columns...) rows, or a raw text to tokenise. A penalty left as None is chosen on dev data if
    there is any. `scheme` is "auto", "none" (plain labels) or a tag scheme's name.
    """

    def __init__(
        self,
        model: str = "crf",
        *,
        c1: float | None = None,
        c2: float | None = None,
        max_iterations: int | None = None,
        scheme: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        if model not in MODELS:
            raise InputError(f"model must be one of {', '.join(MODELS)}, not {model!r}")
        self.model, self.c1, self.c2, self.max_iterations = model, c1, c2, max_iterations
        self.scheme, self.n_jobs = scheme, n_jobs
        #: The settings that training ended up with, and what it saw.
        self.summary: dict[str, Any] = {}
        #: The CoNLL-U column that the labels came from, and go back to.
        self.conllu_column: str | None = None
        self.tokeniser = Tokeniser()
        self._labeller: Labeller | None = None

    def fit(
        self,
        sentences: Iterable[Any] | Table,
        labels: Iterable[Iterable[str]] | None = None,
        *,
        dev: Iterable[Any] | Table | tuple[Any, Any] | None = None,
        progress: Callable[[Progress], None] = lambda _: None,
    ) -> Self:
        """Train on labelled sentences. `dev` is more of them, or a pair (sentences, labels)."""
        from zengo.tasks.fitting import fit_labeller  # Tagging starts sooner without it.

        table = self._labelled(sentences, labels)
        if isinstance(dev, tuple) and len(dev) == 2 and not isinstance(dev[0], Sentence):
            dev = self._labelled(*dev)
        held_out = None if dev is None else self._labelled(dev, None)
        options = {"c1": self.c1, "c2": self.c2, "max_iterations": self.max_iterations}
        with Workers(self.n_jobs) as workers:
            self._labeller, self.summary = fit_labeller(
                table, held_out, self.scheme, options, workers, lambda *s: progress(Progress(*s))
            )
        words, ids = table.columns[0].distinct()
        counts = zip(words.tolist(), np.bincount(ids).tolist(), strict=True)
        self.tokeniser = Tokeniser.learn(dict(counts))
        return self

    @property
    def labeller(self) -> Labeller:
        if self._labeller is None:
            raise InputError("this Tagger has not been fitted")
        return self._labeller

    @property
    def labels(self) -> list[str]:
        """Every label that `predict` can give."""
        return list(self.labeller.coding.names)

    def tokenise(self, text: str) -> Sentence:
        """Raw text as tokens with character offsets, split as `predict` would split it."""
        return self.tokeniser.split([text])[0]

    def predict(self, sentences: Iterable[Any]) -> list[list[str]]:
        """The most probable labels of each sentence, in the training data's scheme."""
        table, names = self._table(sentences), self.labels
        return pieces([names[i] for i in self._label(table).tolist()], table.bounds)

    def confidences(self, sentences: Iterable[Any]) -> list[list[float]]:
        """For each token, the probability of its predicted label; within a span, that it has
        that place (first, inner, last or only) in a span of that type."""
        table = self._table(sentences)
        parts = self._map(self.labeller.confidences, table)
        return pieces(np.concatenate(list(parts)).tolist(), table.bounds)

    def evaluate(
        self,
        sentences: Iterable[Any] | Table,
        labels: Iterable[Iterable[str]] | None = None,
        *,
        strict: bool = False,
        scheme: str = "auto",
    ) -> Report:
        """Tag labelled sentences and score the result as `zengo.evaluate` does."""
        table, coding = self._labelled(sentences, labels), self.labeller.coding
        return score_table(table, coding, self._label(table), strict, scheme)

    def request(self, format: str, column: str | None, labelled: bool | None) -> Request:
        """How to read a file for this model."""
        return Request(
            format,
            column,
            labelled,
            inputs=self.labeller.templates.columns,
            known_labels=self.labels,
            tokeniser=self.tokeniser,
            conllu_column=self.conllu_column,
        )

    def save(self, path: FilePath) -> None:
        """Write one file that `zengo.load` reopens."""
        modelfile.write(path, self._contents())

    def _contents(self) -> Contents:
        labeller = self.labeller
        config = {
            "model": self.model,
            "options": {
                name: getattr(self, name) for name in ("c1", "c2", "max_iterations", "scheme")
            },
            "templates": labeller.templates.templates,
            "columns": labeller.templates.columns,
            "scheme": labeller.coding.scheme,
            "tokeniser": self.tokeniser.settings(),
            "conllu_column": self.conllu_column,
            "summary": self.summary,
        }
        contents = labeller.model.contents("tagger", config)
        return contents._replace(arrays=contents.arrays | labeller.lexicon.arrays())

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        config, model = contents.config, Model.from_contents(contents)
        tagger = cls(config["model"], **config["options"])
        coding = Coding([str(label) for label in model.labels], config["scheme"])
        templates = Templates(config["templates"], int(config["columns"]))
        tagger._labeller = Labeller(templates, Lexicon.from_contents(contents), model, coding)
        tagger.tokeniser = Tokeniser.from_settings(config["tokeniser"])
        tagger.summary, column = dict(config["summary"]), config["conllu_column"]
        tagger.conllu_column = None if column is None else str(column)
        return tagger

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._labeller is None:
            return super().__reduce_ex__(protocol)
        return _unpickle, (modelfile.to_bytes(self._contents()),), {"n_jobs": self.n_jobs}

    def _label(self, table: Table) -> Array:
        return np.concatenate(list(self._map(self.labeller.label, table)))

    def _map(self, function: Callable[[Table], T], table: Table) -> Iterator[T]:
        parts = [table.part(*run) for run in cut(table.bounds, _TOKENS_PER_SHARD)]
        with Workers(self.n_jobs) as workers:
            yield from workers.stream(function, parts)

    def _sentences(self, given: Iterable[Any]) -> list[Sentence]:
        if isinstance(given, str | Sentence):
            raise InputError("pass a list of sentences; for one, pass [sentence]")
        items = list(given)
        sentences = [self._sentence(item, s) for s, item in enumerate(items)]
        if len(items) > 1 and all(isinstance(x, str) and len(x.split()) == 1 for x in items):
            raise InputError("these look like the tokens of one sentence; pass [tokens]")
        return sentences

    def _sentence(self, item: Any, number: int) -> Sentence:
        if isinstance(item, Sentence):
            return item
        if isinstance(item, str):
            return self.tokenise(item)
        if not isinstance(item, Iterable) or isinstance(item, dict):
            raise InputError(f"sequence {number}: {item!r} is not a text or a list of tokens")
        return sentence_of(list(item))

    def _table(self, given: Iterable[Any]) -> Table:
        return Table.of(self._sentences(given))

    def _labelled(self, given: Iterable[Any] | Table, labels: Iterable[Any] | None) -> Table:
        if isinstance(given, Table):
            return given
        sentences = self._sentences(given)
        if labels is not None:
            lists = as_lists("labels", labels)
            checked_bounds(sentences, lists)
            sentences = [replace(s, labels=y) for s, y in zip(sentences, lists, strict=True)]
        for s, sentence in enumerate(sentences):
            if sentence.tokens and sentence.labels is None:
                raise InputError(f"sequence {s} has no labels")
        return Table.of(sentences)


def _unpickle(data: bytes) -> Tagger:
    return Tagger.from_contents(modelfile.from_bytes(data, "pickle"))
