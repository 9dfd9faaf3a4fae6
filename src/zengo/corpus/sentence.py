"""`Sentence`: what `zengo.read` gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from zengo.base.arrays import Array


@dataclass
class Sentence:
    """A sequence of tokens, with whatever else its file said about them."""

    tokens: list[str]
    labels: list[str] | None = None
    #: Extra inputs such as parts of speech: a list for each column, with a value for each token.
    columns: list[list[str]] = field(default_factory=list)
    #: For raw text: the text, and each token's (start, end) in its characters.
    text: str | None = None
    offsets: list[tuple[int, int]] | None = None
    #: Real-valued input, a row for each token. The tokens themselves are then empty.
    frames: Array | None = None
    #: One label for the whole sentence.
    label: str | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokens)

    def __getitem__(self, position: int) -> str:
        return self.tokens[position]
