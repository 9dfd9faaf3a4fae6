"""`NodeEntry`: what MeCab's node has from its entry, wherever in a text it stands."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.lexicon import N_PARAMS, POS_ID

_POS_IDS = 1 << 16  # They are unsigned, but lie in a table of int16.


class NodeStatus(IntEnum):
    """MeCab's kinds of node, with the numbers that its output shows."""

    KNOWN = 0
    UNKNOWN = 1
    BOS = 2  # The beginning of a sentence.
    EOS = 3  # Its end.
    EON = 4  # The end of its n best paths.


class NodeEntry(NamedTuple):
    """A node's status, its features as CSV, and its parameters in the columns of `lexicon`."""

    status: NodeStatus
    features: str
    params: Sequence[int] = (0,) * N_PARAMS

    @classmethod
    def of_edge(cls, status: NodeStatus, dictionary: Dictionary) -> Self:
        """Return the entry of a node that is no word, such as BOS."""
        return cls(status, dictionary.settings.get("bos-feature", ""))

    @property
    def is_word(self) -> bool:
        """Whether it is a known or an unknown word."""
        return self.status <= NodeStatus.UNKNOWN

    @property
    def pos_id(self) -> int:
        """The id of its part of speech, from the dictionary's pos-id.def."""
        return self.params[POS_ID] % _POS_IDS
