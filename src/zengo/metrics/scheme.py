"""seqeval's tag schemes, and the well-formed spans of sequences as objects.

The schemes `IOB1`, `IOB2`, `IOE1`, `IOE2`, `IOBES` and `BILOU` are strings here. Wherever one is
wanted, seqeval's class of that name is accepted too.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from zengo.base.arrays import locate_all
from zengo.metrics.docstrings import with_shared_entries
from zengo.metrics.reading import Scheme, SpanReader

__all__ = [
    "BILOU",
    "IOB1",
    "IOB2",
    "IOBES",
    "IOE1",
    "IOE2",
    "Entities",
    "Entity",
    "Tokens",
    "auto_detect",
]

#: Every token of a span has I, except that B opens a span that touches one of the same type.
IOB1 = "iob1"
#: B opens every span, and I continues it.
IOB2 = "iob2"
#: Every token of a span has I, except that E closes a span that touches one of the same type.
IOE1 = "ioe1"
#: E closes every span, and the tokens before that have I.
IOE2 = "ioe2"
#: S is a span of one token. A longer one has B, then any number of I, and then E.
IOBES = "bioes"
#: U is a span of one token. A longer one has B, then any number of I, and then L.
BILOU = "bilou"


class Entity(NamedTuple):
    """One span of one sequence.

    Attributes
    ----------
    sent_id : int or None
        The index of the sequence.
    start : int
        The position of the first token.
    end : int
        The position after the last token.
    tag : str
        The span's type.

    Examples
    --------
    >>> from zengo.metrics.scheme import Entity
    >>> Entity(sent_id=0, start=2, end=4, tag="LOC").to_tuple()
    (0, 'LOC', 2, 4)
    """

    sent_id: int | None
    start: int
    end: int
    tag: str

    def to_tuple(self) -> tuple[int | None, str, int, int]:
        """Return the fields in the order that seqeval gives them in.

        Returns
        -------
        tuple
            `sent_id`, `tag`, `start` and `end`.
        """
        return self.sent_id, self.tag, self.start, self.end

    def __repr__(self) -> str:
        return f"({', '.join(map(str, self.to_tuple()))})"


@with_shared_entries
class Entities:
    """The spans of some sequences of labels that are well-formed in a scheme.

    Parameters
    ----------
    sequences : list of list of str
        The labels of each sequence.
    scheme : str
        The scheme, such as `IOB2`. A label that it does not have is an error.
    {suffix}
    {delimiter}

    Attributes
    ----------
    entities : list of list of Entity
        The spans of each sequence.

    Examples
    --------
    >>> from zengo.metrics.scheme import IOB2, Entities
    >>> Entities([["B-PER", "I-PER"], ["I-LOC", "B-LOC"]], IOB2).entities
    [[(0, PER, 0, 2)], [(1, LOC, 1, 2)]]
    """

    def __init__(
        self, sequences: Iterable[Any], scheme: Scheme, suffix: bool = False, delimiter: str = "-"
    ) -> None:
        reader = SpanReader.of_one(sequences, suffix, delimiter)
        types, [spans] = reader.strict_spans(scheme)
        sequence_ids = locate_all(reader.joined_bounds, spans.starts)
        offsets = reader.joined_bounds[sequence_ids]
        rows = zip(
            sequence_ids.tolist(),
            (spans.starts - offsets).tolist(),
            (spans.ends - offsets).tolist(),
            spans.type_ids.tolist(),
            strict=True,
        )
        n_sequences = len(reader.joined_bounds) - 1
        self.entities: list[list[Entity]] = [[] for _ in range(n_sequences)]
        for sequence_id, start, end, type_id in rows:
            self.entities[sequence_id].append(Entity(sequence_id, start, end, types[type_id]))

    def filter(self, tag_name: str) -> set[Entity]:
        """Return the spans of one type.

        Parameters
        ----------
        tag_name : str
            The type, such as "PER".

        Returns
        -------
        set of Entity
            Its spans in all the sequences.
        """
        return {entity for entity in chain.from_iterable(self.entities) if entity.tag == tag_name}

    @property
    def unique_tags(self) -> set[str]:
        """The types that occur."""
        return {entity.tag for entity in chain.from_iterable(self.entities)}


@with_shared_entries
class Tokens:
    """The spans of one sequence of labels that are well-formed in a scheme.

    Parameters
    ----------
    tokens : list of str
        The label of each token.
    scheme : str
        The scheme, such as `IOB2`. A label that it does not have is an error.
    {suffix}
    {delimiter}
    sent_id : int, default=None
        The `sent_id` to give the spans.

    Attributes
    ----------
    entities : list of Entity
        The spans.

    Examples
    --------
    >>> from zengo.metrics.scheme import IOBES, Tokens
    >>> Tokens(["S-PER", "O", "B-LOC", "E-LOC"], IOBES, sent_id=7).entities
    [(7, PER, 0, 1), (7, LOC, 2, 4)]
    """

    def __init__(
        self,
        tokens: Iterable[str],
        scheme: Scheme,
        suffix: bool = False,
        delimiter: str = "-",
        sent_id: int | None = None,
    ) -> None:
        [entities] = Entities([tokens], scheme, suffix, delimiter).entities
        self.sent_id = sent_id
        self.entities = [entity._replace(sent_id=sent_id) for entity in entities]


@with_shared_entries
def auto_detect(sequences: Iterable[Any], suffix: bool = False, delimiter: str = "-") -> str:
    """Return the scheme that some sequences of labels fit best.

    Parameters
    ----------
    sequences : list of list of str
        The labels of each sequence.
    {suffix}
    {delimiter}

    Returns
    -------
    str
        Of the schemes that have all the labels' prefixes, the one with the fewest ill-formed spans.

    Examples
    --------
    >>> from zengo.metrics.scheme import BILOU, auto_detect
    >>> auto_detect([["U-PER", "O", "B-LOC", "L-LOC"]]) == BILOU
    True
    """
    return SpanReader.of_one(sequences, suffix, delimiter).detect_scheme()
