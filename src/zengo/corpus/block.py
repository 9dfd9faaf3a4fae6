"""What every format gives for a chunk, and what a caller may ask of a format."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from zengo.base.arrays import Array
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import CHUNK_SIZE, Chunk
from zengo.corpus.table import Table
from zengo.corpus.tokeniser import Tokeniser


@dataclass(frozen=True)
class Request:
    format: str = "auto"
    #: Where the labels are: a number from 1, a CoNLL-U column's name or a JSON key.
    column: str | None = None
    #: True if labels are required, False if they are not wanted, None to take any that are there.
    labelled: bool | None = None
    #: Whether the file has predicted labels. It may then lack gold ones.
    predicted: bool = False
    #: For a model's input: how many columns it reads, its labels, its tokeniser and its column.
    inputs: int | None = None
    known_labels: Collection[str] = ()
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    conllu_column: str | None = None
    #: Whether the model's last input column had values that are also its labels.
    labels_as_input: bool = False
    #: Whether each sentence has one label, and not one for each token.
    whole_sequence: bool = False
    chunk_size: int = CHUNK_SIZE


@dataclass(frozen=True)
class Block:
    table: Table
    #: In formats with a token on each line: the chunk again, token t labelled `names[ids[t]]`.
    relabel: Callable[[Sequence[str], Array], bytes] | None = None
    #: In formats with a sentence on each line: those sentences, and their JSON objects.
    parsed: list[Sentence] | None = None
    objects: list[dict[str, Any]] | None = None
    sentence_place: Callable[[int], str] = "sentence {}".format

    def sentences(self) -> list[Sentence]:
        return self.table.sentences() if self.parsed is None else self.parsed


class Format(Protocol):
    def ends_sentence(self, line: str) -> int:
        """True, false, or OPENS."""

    def parse(self, chunk: Chunk) -> Block: ...
