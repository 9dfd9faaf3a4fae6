"""What the function behind a command asks a `ModelHandler` to do with a trained model.

The fields are that function's arguments, and its docstring explains them.
"""

from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.tasks.progress import StageCallback


def flag_of(name: str) -> str:
    """Return an option's name as the command line spells it."""
    return "--" + name.replace("_", "-")


class TaggerInput(NamedTuple):
    """The files that a tagger reads, and how it is to read them."""

    paths: list[FilePath]
    #: Any keywords of `zengo.read` that the user gave.
    reading: Mapping[str, Any]
    #: The Japanese dictionary and the user dictionaries that replace the model's own.
    dictionary: FilePath | None
    user: list[FilePath]

    @property
    def encoding(self) -> Encoding:
        """The encoding of the files."""
        encoding: Encoding = self.reading.get("encoding", "utf-8")
        return encoding


class TaggingJob(NamedTuple):
    """The arguments of `zengo.tag`."""

    input: TaggerInput
    output: BinaryIO
    documents: bool
    jsonl: bool
    top: int | None
    counted_types: list[str]
    unlabelled: str | None
    stream: bool
    client: Any
    progress: StageCallback

    @property
    def needs_corpus(self) -> bool:
        """Whether it asks for something that only a tagger of whole corpora offers."""
        names_columns = self.input.reading.get("column") or self.input.reading.get("word_column")
        has_query = self.documents or self.top or self.counted_types or self.unlabelled
        return bool(names_columns or has_query) or self.client is not None


class CountingJob(NamedTuple):
    """The arguments of `zengo.count`."""

    input: TaggerInput
    labels: list[str]
    client: Any
    progress: StageCallback


class EvaluationJob(NamedTuple):
    """The arguments of `zengo.evaluate_model`."""

    gold: TaggerInput
    strict: bool
    scheme: str
    report: FilePath | None
    targets: FilePath | None
    images: FilePath | None


def refuse_report(report: FilePath | None) -> None:
    """Refuse an HTML report, for scores that are not those of a tagger."""
    if report is not None:
        raise InputError("--report is for taggers of words, and their predictions")


class GenerationJob(NamedTuple):
    """The arguments of `zengo.generate`."""

    path: FilePath
    encoding: Encoding
    output: BinaryIO
    nbest: int | None
    probabilities: bool
    surprisal: bool
    plots: FilePath | None
    images: FilePath | None
    #: Keywords for the model's own `generate` or `top`.
    search: Mapping[str, Any]
    progress: StageCallback

    @property
    def is_ranked(self) -> bool:
        """Whether each input gets a list of outputs with their probabilities."""
        return bool(self.nbest or self.probabilities)
