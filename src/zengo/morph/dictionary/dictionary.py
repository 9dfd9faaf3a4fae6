"""`Dictionary`: all that a MeCab dictionary's folder holds."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.morph.dictionary.characters import CharacterTable
from zengo.morph.dictionary.connections import matrix_bin_blocks
from zengo.morph.dictionary.features import FieldNames, field_names_for, split_fields
from zengo.morph.dictionary.lexicon import Lexicon
from zengo.morph.dictionary.lexicon_file import LexiconType, lexicon_blocks
from zengo.morph.dictionary.text_files import DEFINITIONS_CHARSET, WORDS_CHARSET

if TYPE_CHECKING:
    from zengo.morph.dictionary.segmenter import DictionarySegmenter

#: The file in which a compiled dictionary may carry a segmenter. MeCab never reads it.
SEGMENTER_FILE = "segmenter.zengo"
#: The features of the beginning and the end of a sentence, for a dicrc that names none.
DEFAULT_BOS_FEATURES = "BOS/EOS"

_DEFAULT_COST_FACTOR = 700
#: The number of fields is that of most among about so many entries.
_SAMPLED_ENTRIES = 15
_POSITIVE_NUMBER = re.compile(r"0*[1-9]\d{0,5}")


@dataclass(frozen=True, eq=False)
class Dictionary:
    """A MeCab dictionary in memory. `opening.open_dictionary` makes one."""

    #: The known words.
    system: Lexicon
    #: The entries for unknown words. Their surfaces are the names of character classes.
    unknown: Lexicon
    #: int16 costs by [left id of the second word, right id of the first].
    connections: Array
    characters: CharacterTable
    #: The values in its dicrc.
    settings: dict[str, str]
    #: The text of each file such as feature.def that it has, by the file's name.
    definitions: dict[str, str]
    #: Its licence and credits, which go wherever its words do.
    notices: dict[str, bytes]
    #: It is set while the dictionary is just what this folder's compiled files hold.
    folder: Path | None = None
    #: The segmenter whose scores join its costs, unless an analyser is told otherwise.
    segmenter: "DictionarySegmenter | None" = None

    def positive_setting(self, name: str, default: int) -> int:
        """Return a value of the dicrc that must be a whole number above 0."""
        text = self.settings.get(name, str(default)).strip()
        if not _POSITIVE_NUMBER.fullmatch(text):
            raise InputError(f"dicrc: {name} must be a whole number above 0, not {text!r}")
        return int(text)

    @property
    def cost_factor(self) -> int:
        """What its trainer multiplied negative log weights by, to make costs."""
        return self.positive_setting("cost-factor", _DEFAULT_COST_FACTOR)

    @property
    def id_counts(self) -> tuple[int, ...]:
        """The numbers of left ids and of right ids."""
        return self.connections.shape

    @lazy
    def field_names(self) -> FieldNames:
        """The names of the fields of its features, guessed from how many there are."""
        step = self.system.size // _SAMPLED_ENTRIES + 1
        sample = self.system.features(slice(None, None, step)).tolist("replace")
        counts = [len(split_fields(features)) for features in sample]
        return field_names_for(statistics.mode(counts or [0]))

    @lazy
    def unknown_bounds(self) -> Array:
        """Where each character class's run of unknown entries starts and ends: (classes, 2)."""
        entry_classes = self.unknown.table().surfaces.tolist("replace")
        bounds = []
        for name in self.characters.class_names:
            if name not in entry_classes:
                raise InputError(f"{self.unknown.source}: no unknown word has the class {name}")
            first = entry_classes.index(name)
            bounds.append((first, first + entry_classes.count(name)))
        return np.array(bounds)

    def compiled_files(self) -> Iterator[tuple[str, list[bytes]]]:
        """Yield the name and the blocks of each file of a compiled dictionary in UTF-8."""
        yield "sys.dic", lexicon_blocks(self.system, LexiconType.SYSTEM, self.id_counts)
        yield "unk.dic", lexicon_blocks(self.unknown, LexiconType.UNKNOWN, self.id_counts)
        yield "matrix.bin", matrix_bin_blocks(self.connections)
        yield "char.bin", self.characters.to_bytes()
        yield "dicrc", self._dicrc_lines()
        yield "mecabrc", []  # MeCab does not start without one.
        for name, text in self.definitions.items():
            yield name, [text.encode()]
        for name, data in self.notices.items():
            yield name, [data]
        if self.segmenter is not None:
            yield SEGMENTER_FILE, [self.segmenter.to_bytes()]

    def _dicrc_lines(self) -> list[bytes]:
        settings = {
            "cost-factor": str(self.cost_factor),
            "bos-feature": DEFAULT_BOS_FEATURES,
            **self.settings,
            DEFINITIONS_CHARSET: "UTF-8",
        }
        settings.pop(WORDS_CHARSET, None)
        return [f"{name} = {value}\n".encode() for name, value in settings.items()]

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """Pickle a compiled dictionary as its folder's name, and any other one whole."""
        if self.folder is None:
            return super().__reduce_ex__(protocol)
        from zengo.morph.dictionary.opening import open_dictionary  # That module imports this one.

        return open_dictionary, (self.folder,)
