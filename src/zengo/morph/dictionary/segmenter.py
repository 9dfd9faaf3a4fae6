"""`DictionarySegmenter`: a segmenter as an analyser uses it, and as a dictionary's folder holds it.

The folder's file is an ordinary segmenter's, with the weight and the users' words added to it.
"""

import os
import zlib
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from zengo.base import modelfile
from zengo.base.checks import checked_non_negative
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, string_arrays
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath
from zengo.corpus.segmenting.model import BoundaryModel
from zengo.corpus.tokenising.segmenting_tokeniser import SegmentingTokeniser
from zengo.morph.options import SEGMENTER_WEIGHT

if TYPE_CHECKING:
    from zengo.tasks.tagging.segmenter import Segmenter

_KIND = "segmenter"


@dataclass(frozen=True, eq=False)
class DictionarySegmenter:
    """A segmenter's model, and how much say it has beside a dictionary's costs."""

    model: BoundaryModel
    #: What its log-odds are multiplied by.
    weight: float = SEGMENTER_WEIGHT
    #: The surfaces of users' words, which it may not overrule. They are listed here because a
    #: saved dictionary does not tell them from its own.
    user_words: Vocabulary = field(default_factory=Vocabulary)

    @classmethod
    def of(cls, segmenter: "FilePath | Segmenter") -> Self:
        """Return the model of a `Segmenter`, or of its file, with the default weight."""
        if isinstance(segmenter, str | os.PathLike):
            model = cls._from_contents(modelfile.read(segmenter), segmenter).model
        elif hasattr(segmenter, "_contents"):  # Its class lies in a layer above this one.
            model = cls._from_contents(segmenter._contents(), "segmenter").model
        else:
            raise InputError(
                f"segmenter must be a Segmenter or the path of its file, not {segmenter!r}"
            )
        if not model.habits.is_unspaced:
            raise InputError(
                "this segmenter was trained on text with spaces between its words, so it cannot "
                "split Japanese; train one on a Japanese corpus"
            )
        return cls(model)

    @classmethod
    def from_bytes(cls, data: bytes, source: object = "pickle") -> Self:
        """Rebuild it from what `to_bytes` gave. `source` is what messages call the file."""
        return cls._from_contents(modelfile.from_bytes(data, source), source)

    def to_bytes(self) -> bytes:
        """Return its file."""
        return modelfile.to_bytes(self._contents())

    def with_user_words(self, surfaces: Strings) -> Self:
        """Return this segmenter with these as the words that it may not overrule."""
        return replace(self, user_words=Vocabulary(surfaces))

    def checksum(self) -> int:
        """Return a checksum of all that decides its costs."""
        checksum = zlib.crc32(repr(self.weight).encode())
        for _, array in sorted(self._contents().arrays.items()):
            checksum = zlib.crc32(array.tobytes(), checksum)
        return checksum

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def _contents(self) -> Contents:
        tokeniser = SegmentingTokeniser(self.model)
        config = {"tokeniser": tokeniser.settings(), "weight": self.weight}
        arrays = tokeniser.arrays() | string_arrays("user_words", self.user_words.strings)
        return Contents(_KIND, config, arrays)

    @classmethod
    def _from_contents(cls, contents: Contents, source: object) -> Self:
        if contents.kind != _KIND:
            raise InputError(f"{source}: this is a {contents.kind} model, and not a segmenter")
        with modelfile.checking(source):
            model = SegmentingTokeniser.from_contents(contents.config["tokeniser"], contents).model
            if "weight" not in contents.config:
                return cls(model)
            weight = checked_non_negative("weight", contents.config["weight"])
            return cls(model, weight, contents.vocabulary("user_words"))
