"""seqeval's tag schemes, and the well-formed spans of sequences as objects."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from zengo.base.arrays import locate_all
from zengo.base.sequences import as_lists
from zengo.metrics.reading import Labelling

IOB1 = "iob1"
IOB2 = "iob2"
IOE1 = "ioe1"
IOE2 = "ioe2"
IOBES = "bioes"
BILOU = "bilou"


class Entity(NamedTuple):
    """A span of the type `tag`, over tokens `start` to `end - 1` of sequence `sent_id`."""

    sent_id: int | None
    start: int
    end: int
    tag: str

    def to_tuple(self) -> tuple[int | None, str, int, int]:
        """Return the sequence, the type, the start and the end."""
        return self.sent_id, self.tag, self.start, self.end

    def __repr__(self) -> str:
        return f"({', '.join(map(str, self.to_tuple()))})"


class Entities:
    """The spans of some sequences of labels that are well-formed in a scheme.

    Attributes
    ----------
    entities : list of list of Entity
        The spans of each sequence.
    """

    def __init__(
        self, sequences: Iterable[Any], scheme: Any, suffix: bool = False, delimiter: str = "-"
    ) -> None:
        sequences = as_lists("sequences", sequences)
        labelling = Labelling(sequences, sequences, suffix, delimiter)
        types, spans, _ = labelling.by_strict_rules(scheme)
        owners = locate_all(labelling.starts, spans.starts)
        offsets = labelling.starts[owners]
        columns = owners, spans.starts - offsets, spans.ends - offsets, spans.kinds
        self.entities: list[list[Entity]] = [[] for _ in sequences]
        for owner, start, end, kind in zip(*(column.tolist() for column in columns), strict=True):
            self.entities[owner].append(Entity(owner, start, end, types[kind]))

    def filter(self, tag_name: str) -> set[Entity]:
        """Return the spans of one type."""
        return {entity for entity in chain.from_iterable(self.entities) if entity.tag == tag_name}

    @property
    def unique_tags(self) -> set[str]:
        """The types that occur."""
        return {entity.tag for entity in chain.from_iterable(self.entities)}


class Tokens:
    """One sequence of labels, whose `entities` are its spans that are well-formed in a scheme."""

    def __init__(
        self,
        tokens: Iterable[str],
        scheme: Any,
        suffix: bool = False,
        delimiter: str = "-",
        sent_id: int | None = None,
    ) -> None:
        [entities] = Entities([tokens], scheme, suffix, delimiter).entities
        self.sent_id = sent_id
        self.entities = [entity._replace(sent_id=sent_id) for entity in entities]


def auto_detect(sequences: Iterable[Any], suffix: bool = False, delimiter: str = "-") -> str:
    """Return the scheme that these sequences of labels fit best."""
    sequences = as_lists("sequences", sequences)
    return Labelling(sequences, sequences, suffix, delimiter).scheme()
