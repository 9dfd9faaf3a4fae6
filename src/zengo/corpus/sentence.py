"""`Sentence`: what `zengo.read` gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from zengo.base.arrays import Array
from zengo.corpus.document import Document

if TYPE_CHECKING:
    from zengo.corpus.options import ColumnLayout


class Origin(NamedTuple):
    """The annotated text that a sentence was made from, and what the sentence was when new."""

    document: Document
    contents: tuple[Any, ...]


class LabelSource(NamedTuple):
    """Where in its file a corpus had its labels, and which labels those were."""

    layout: "ColumnLayout"
    labels: frozenset[str]


@dataclass
class Sentence:
    """A sequence of tokens, with whatever else its file said about them.

    Attributes
    ----------
    tokens : list of str
        The words.
    labels : list, optional
        One for each token. None leaves a token unlabelled, and a set allows any of its labels.
    columns : list of list of str
        Extra inputs such as parts of speech: a list for each column, with a value for each token.
    text : str, optional
        The text that the tokens came from, if the file had it.
    offsets : list of (start, end), optional
        Where each token lies in that text.
    frames : array of shape (tokens, width), optional
        Real-valued input. The tokens themselves are then empty.
    label : str, optional
        One label for the whole sentence.

    Examples
    --------
    >>> list(Sentence(["Anna", "sleeps"], ["B-PER", "O"]))
    ['Anna', 'sleeps']
    """

    tokens: list[str]
    labels: list[Any] | None = None
    columns: list[list[str]] = field(default_factory=list)
    text: str | None = None
    offsets: list[tuple[int, int]] | None = None
    frames: Array | None = None
    label: str | None = None
    origin: Origin | None = field(default=None, repr=False, compare=False)
    label_source: LabelSource | None = field(default=None, repr=False, compare=False)

    def made_from(self, document: Document) -> None:
        """Remember the document, so that a model can split its text for itself."""
        self.origin = Origin(document, self._contents())

    def document(self) -> Document | None:
        """Return the document that this was made from, unless it has been changed since."""
        if self.origin is None or self.origin.contents != self._contents():
            return None
        return self.origin.document

    def _contents(self) -> tuple[Any, ...]:
        return tuple(self.tokens), tuple(self.labels or ()), *map(tuple, self.columns)

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokens)

    def __getitem__(self, position: int) -> str:
        return self.tokens[position]


def plain_labels(label_lists: Iterable[Iterable[Any] | None]) -> frozenset[str]:
    """Return the different labels in some lists, without the None and the sets of partial ones."""
    labels = chain.from_iterable(each for each in label_lists if each is not None)
    return frozenset(label for label in labels if isinstance(label, str))


def with_text(sentence: Sentence, space: str = " ") -> Sentence:
    """Return a sentence that has a text and offsets. If it lacks them its tokens are joined."""
    if sentence.text is not None and sentence.offsets is not None:
        return sentence
    offsets, at = [], 0
    for token in sentence.tokens:
        offsets.append((at, at + len(token)))
        at += len(token) + len(space)
    return replace(sentence, text=space.join(sentence.tokens), offsets=offsets)
