"""fugashi's nodes, which are the words that a tagger returns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.compat.fugashi.wrappers import wrap_features
from zengo.morph.search.node_entry import NodeEntry, NodeStatus

if TYPE_CHECKING:
    from zengo.compat.fugashi.taggers import GenericTagger

#: UniDic's part of speech has so many levels, which are the first of its fields.
_UNIDIC_POS_LEVELS = 4


class Node:
    """A word, as a `GenericTagger` returns it. Unlike fugashi's, it stays valid after later calls.

    Parameters
    ----------
    tagger : GenericTagger
        The tagger that found it. Only a tagger makes nodes.
    surface : str
        The word as the text has it.
    white_space : str
        The spaces that were skipped before it.
    entry : int or str
        The number of its entry, or the features of a fixed word that no entry fits.

    Attributes
    ----------
    surface : str
        The word as the text has it.
    white_space : str
        The spaces that were skipped before it.

    Examples
    --------
    >>> from zengo.compat import fugashi
    >>> _, node = fugashi.GenericTagger("-d ipadic")("犬 猫")
    >>> node.surface, node.white_space, node.feature[:2], node.is_unk
    ('猫', ' ', ('名詞', '一般'), False)
    """

    __slots__ = "_entry", "_own_feature", "_tagger", "surface", "white_space"
    #: It is set only once `feature` has been read, so that making a node costs less.
    _own_feature: Any

    def __init__(
        self, tagger: "GenericTagger", surface: str, white_space: str, entry: int | str
    ) -> None:
        self.surface = surface
        self.white_space = white_space
        self._tagger = tagger
        self._entry = entry

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        _, slots = state
        for name, value in slots.items():
            setattr(self, name, value)
        self.__class__ = self._tagger._node_class  # Before 0.4.0, UniDic's nodes had no class.

    @property
    def feature(self) -> Any:
        """The fields of the features, in the tagger's wrapper."""
        shared = self._tagger._shared_features
        try:
            return shared[self._entry]
        except KeyError:
            pass
        try:
            return self._own_feature
        except AttributeError:
            pass
        self._own_feature = wrap_features(self.feature_raw, self._tagger._wrapper)
        if isinstance(self._own_feature, tuple):  # Anything else might be changed in place.
            shared[self._entry] = self._own_feature
        return self._own_feature

    @property
    def feature_raw(self) -> str:
        """The features as a row of CSV."""
        if isinstance(self._entry, str):
            return self._entry
        return self._tagger._searcher.feature_text(self._entry)

    @property
    def is_unk(self) -> bool:
        """Whether the word is in no dictionary."""
        if isinstance(self._entry, str):
            return True
        return self._entry >= self._tagger._searcher.first_unknown_entry

    @property
    def stat(self) -> int:
        """MeCab's status, which is 1 for an unknown word, and 0 for any other."""
        return int(NodeStatus.UNKNOWN if self.is_unk else NodeStatus.KNOWN)

    @property
    def length(self) -> int:
        """The size of the surface in UTF-8."""
        return len(self.surface.encode())

    @property
    def rlength(self) -> int:
        """The size in UTF-8 of the surface and the spaces before it."""
        return len(self.white_space.encode()) + self.length

    @property
    def posid(self) -> int:
        """The id of the part of speech, from the dictionary's pos-id.def."""
        if isinstance(self._entry, str):
            return 0
        [params] = self._tagger._searcher.params(np.array([self._entry])).tolist()
        return NodeEntry(NodeStatus(self.stat), features="", params=params).pos_id

    @property
    def char_type(self) -> int:
        """The class of the first character, from the dictionary's char.def."""
        return self._tagger._searcher.dictionary.characters.main_class(self.surface[0])

    def __repr__(self) -> str:
        return self.surface


class UnidicNode(Node):
    """A word of UniDic, as a `Tagger` returns it.

    Parameters
    ----------
    tagger : Tagger
        The tagger that found it. Only a tagger makes nodes.
    surface : str
        The word as the text has it.
    white_space : str
        The spaces that were skipped before it.
    entry : int or str
        The number of its entry, or the features of a fixed word that no entry fits.

    Examples
    --------
    >>> from zengo.compat import fugashi
    >>> node = fugashi.Tagger()("走った")[0]
    >>> node.pos, node.feature.lemma
    ('動詞,一般,*,*', '走る')
    """

    __slots__ = ()

    @property
    def pos(self) -> str:
        """The four fields of the part of speech, joined by commas."""
        return ",".join(map(str, self.feature[:_UNIDIC_POS_LEVELS]))
