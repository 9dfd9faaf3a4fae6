"""`Sentence`: a sequence of tokens with their labels, as `zengo.read` gives it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, NamedTuple

from zengo.base.arrays import Array
from zengo.corpus.document import Document
from zengo.corpus.options import ColumnLayout
from zengo.corpus.text.characters import Offsets
from zengo.spans.span import ExtraSpan

#: The `space_after` of the last sentence in a paragraph.
PARAGRAPH_BREAK = "\n\n"


class Origin(NamedTuple):
    """The annotated text that a sentence was made from, and what the sentence was when new."""

    document: Document
    contents: tuple[Any, ...]


class LabelSource(NamedTuple):
    """Where in its file a corpus had its labels, and which labels those were."""

    layout: ColumnLayout
    labels: frozenset[str]


@dataclass
class Sentence:
    """A sequence of tokens, with whatever else its file said about them.

    It can be indexed and iterated over as its list of tokens can.

    Parameters
    ----------
    tokens : list of str
        The words.
    labels : list, default=None
        One for each token. None leaves a token unlabelled, and a set allows any of its labels.
    columns : list of list of str, default=[]
        Extra inputs such as parts of speech: a list for each column, with a value for each token.
    text : str, default=None
        The text that the tokens came from, if the file had it.
    offsets : list of (start, end), default=None
        Where each token lies in that text.
    frames : ndarray of shape (tokens, width), default=None
        Real-valued input. The tokens themselves are then empty.
    label : str, default=None
        One label for the whole sentence.
    origin, label_source : object, default=None
        What `read` notes of the annotated text and of the file's columns, so that the sentence
        trains the same model as its file does. Leave them as they are.
    extra_spans : list of (start, end, label), default=()
        Spans that the labels cannot show, because they overlap others. They count in tokens, and
        come from a file's further columns of labels.
    space_after : str, default=None
        What a treebank had between its text and the next sentence's: nothing, a space, or a blank
        line at the end of a paragraph. A segmenter learns from it.
    document : object, default=None
        What tells its document from others, such as a name. Sentences that follow each other and
        have the same one inform each other through a tagger's skip chains. `read` sets it.

    Examples
    --------
    >>> from zengo import Sentence
    >>> list(Sentence(["Anna", "sleeps"], ["B-PER", "O"]))
    ['Anna', 'sleeps']
    """

    tokens: list[str]
    labels: list[Any] | None = None
    columns: list[list[str]] = field(default_factory=list)
    text: str | None = None
    offsets: list[Offsets] | None = None
    frames: Array | None = None
    label: str | None = None
    origin: Origin | None = field(default=None, repr=False, compare=False)
    label_source: LabelSource | None = field(default=None, repr=False, compare=False)
    extra_spans: Sequence[ExtraSpan] = field(default=(), repr=False)
    space_after: str | None = field(default=None, repr=False, compare=False)
    document: object = field(default=None, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.tokens)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokens)

    def __getitem__(self, position: int) -> str:
        return self.tokens[position]


def set_source_document(sentence: Sentence, document: Document) -> None:
    """Note the document that a sentence was made from, so that a model can split it for itself."""
    sentence.origin = Origin(document, _contents(sentence))


def source_document(sentence: Sentence) -> Document | None:
    """Return the document that a sentence was made from, unless it has been changed since."""
    if sentence.origin is None or sentence.origin.contents != _contents(sentence):
        return None
    return sentence.origin.document


def _contents(sentence: Sentence) -> tuple[Any, ...]:
    """Return a copy of all that a user may change in a sentence and that a model reads."""
    return tuple(sentence.tokens), tuple(sentence.labels or ()), *map(tuple, sentence.columns)


def continues_document(items: Sequence[Any]) -> list[bool]:
    """Mark each item that is a sentence of the same document as the one before it."""
    documents = [item.document if isinstance(item, Sentence) else None for item in items]
    pairs = pairwise([None, *documents])
    return [document is not None and document == previous for previous, document in pairs]


def plain_labels(label_lists: Iterable[Iterable[Any] | None]) -> frozenset[str]:
    """Return the different labels in some lists, without the None and the sets of partial ones."""
    labels = chain.from_iterable(each for each in label_lists if each is not None)
    return frozenset(label for label in labels if isinstance(label, str))


def json_labels(labels: Iterable[Any]) -> list[Any]:
    """Return labels as JSON can hold them, with a sorted list in place of each set."""
    return [sorted(label) if isinstance(label, set) else label for label in labels]


def with_text(sentence: Sentence, space: str = " ") -> Sentence:
    """Return a sentence that has a text and offsets. If it lacks them its tokens are joined."""
    if sentence.text is not None and sentence.offsets is not None:
        return sentence
    offsets = []
    start = 0
    for token in sentence.tokens:
        offsets.append((start, start + len(token)))
        start += len(token) + len(space)
    return replace(sentence, text=space.join(sentence.tokens), offsets=offsets)


def aligned_offsets(text: str, tokens: Iterable[str]) -> list[Offsets] | None:
    """Return the tokens' offsets if the text is made of them and white space, and else None."""
    offsets = []
    at = 0
    for token in tokens:
        while not text.startswith(token, at):
            if not text[at : at + 1].isspace():
                return None
            at += 1
        offsets.append((at, at + len(token)))
        at += len(token)
    return None if text[at:].strip() else offsets


def cut_at(sentence: Sentence, edges: Iterable[int]) -> Sentence:
    """Return a sentence whose tokens are also cut at these offsets into its text.

    The tokens that come of one token share its values in the extra columns.
    """
    assert sentence.text is not None
    assert sentence.offsets is not None
    new_edges = sorted(set(edges).difference(*sentence.offsets), reverse=True)  # The next is last.
    if not new_edges:
        return sentence
    offsets = []
    old_tokens = []  # For each new token, the number of the one that it came of.
    for token, (start, end) in enumerate(sentence.offsets):
        inner_edges = []
        while new_edges and new_edges[-1] < end:
            edge = new_edges.pop()
            if edge > start:
                inner_edges.append(edge)
        for new_token in pairwise([start, *inner_edges, end]):
            offsets.append(new_token)
            old_tokens.append(token)
    if len(offsets) == len(sentence.offsets):
        return sentence
    return replace(
        sentence,
        tokens=[sentence.text[start:end] for start, end in offsets],
        columns=[[column[token] for token in old_tokens] for column in sentence.columns],
        offsets=offsets,
    )
