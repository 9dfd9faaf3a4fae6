"""fugashi's `Tagger` and `GenericTagger`."""

import argparse
import shlex
from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.morph.analyzer import Analyzer
from zengo.morph.dictionary import open_dictionary
from zengo.morph.fields import split_fields
from zengo.morph.formats import Batch, Writer
from zengo.morph.lexicon import POS_ID
from zengo.morph.sources import read_settings
from zengo.morph.viterbi import END, ENTRY, START


def create_feature_wrapper(name: str, fields: str | Sequence[str], default: Any = None) -> Any:
    """A named tuple in which missing fields have the default."""
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    return namedtuple(name, names, defaults=[default] * len(names), module=__name__)


_SHARED = (
    "pos1 pos2 pos3 pos4 cType cForm lForm lemma orth pron orthBase pronBase goshu "
    "iType iForm fType fForm "
)
_KANA, _ACCENT = "kana kanaBase form formBase ", "aType aConType aModType "
UnidicFeatures17 = create_feature_wrapper("UnidicFeatures17", _SHARED)
UnidicFeatures26 = create_feature_wrapper(
    "UnidicFeatures26", f"{_SHARED}{_KANA}iConType fConType {_ACCENT.replace('Mod', 'Mode')}"
)
UnidicFeatures29 = create_feature_wrapper(
    "UnidicFeatures29", f"{_SHARED}iConType fConType type {_KANA}{_ACCENT}lid lemma_id"
)
_UNIDIC = {
    len(kind._fields): kind for kind in (UnidicFeatures17, UnidicFeatures26, UnidicFeatures29)
}


class Node:
    """A word. Unlike fugashi's, it stays valid after later calls."""

    __slots__ = "_entry", "_tagger", "surface", "white_space"

    def __init__(self, tagger: "GenericTagger", surface: str, white_space: str, entry: int) -> None:
        self.surface, self.white_space = surface, white_space
        self._tagger, self._entry = tagger, entry

    @property
    def feature(self) -> Any:
        return self._tagger.features[self._entry]

    @property
    def feature_raw(self) -> str:
        return self._tagger.analyzer.searcher.feature_text(self._entry)

    @property
    def pos(self) -> str:
        return ",".join(split_fields(self.feature_raw)[:4])

    @property
    def is_unk(self) -> bool:
        return bool(self._entry >= self._tagger.analyzer.searcher.first_unknown)

    @property
    def stat(self) -> int:
        return int(self.is_unk)

    @property
    def length(self) -> int:
        return len(self.surface.encode())

    @property
    def rlength(self) -> int:
        return len(self.white_space.encode()) + self.length

    @property
    def posid(self) -> int:
        return (
            int(self._tagger.analyzer.searcher.numbers(np.array([self._entry]))[0, POS_ID]) % 65_536
        )

    @property
    def char_type(self) -> int:
        return int(
            self._tagger.analyzer.dictionary.characters.main_classes(np.array(ord(self.surface[0])))
        )

    def __repr__(self) -> str:
        return self.surface


UnidicNode = Node


class _Wrapped(dict[int, Any]):
    def __init__(self, analyzer: Analyzer, wrapper: Callable[..., Any] | None) -> None:
        self._analyzer, self._wrapper = analyzer, wrapper

    def __missing__(self, entry: int) -> Any:
        fields = split_fields(self._analyzer.searcher.feature_text(entry))
        self[entry] = tuple(fields) if self._wrapper is None else self._wrapper(*fields)
        return self[entry]


class GenericTagger:
    """`args` are MeCab's: -d, -r, -u, -O, -M and the formats -F, -U, -B and -E."""

    def __init__(
        self, args: str = "", wrapper: Callable[..., Any] | None = None, quiet: bool = False
    ) -> None:
        self._arguments, given = (args, wrapper), _options(args)
        dictionary = open_dictionary(given.pop("dicdir", None) or self._usual_dictionary())
        self.analyzer = Analyzer(replace(dictionary, settings=dictionary.settings | given))
        self.features = _Wrapped(self.analyzer, wrapper or self._usual_wrapper())
        self._writer = Writer(self.analyzer.searcher, self.analyzer.fields, None)
        shape = dictionary.connections.shape
        self.dictionary_info = [
            {
                "filename": f"{dictionary.folder}/sys.dic",
                "charset": "utf8",
                "size": len(dictionary.system.entries),
                "version": 102,
                "lsize": shape[1],
                "rsize": shape[0],
            }
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __call__(self, text: str) -> list[Node]:
        return self._nodes(text, self.analyzer.searcher.find_one(text))

    parseToNodeList = __call__

    def parse(self, text: str) -> str:
        if self._writer.needs_probabilities:
            return self._written(self.analyzer.lattice(text).batch(None))
        return self._written(Batch(self.analyzer.prepared([text])()))

    def nbest(self, text: str, num: int = 10) -> str:
        return self._written(self.analyzer.lattice(text).batch(num))

    def nbestToNodeList(self, text: str, num: int = 10) -> list[list[Node]]:
        _, words, bounds = self.analyzer.lattice(text).batch(num).found
        return [
            self._nodes(text, x.tolist())
            for x in np.split(words[:, [START, END, ENTRY]], bounds[1:-1])
        ]

    def _nodes(self, text: str, words: Any) -> list[Node]:
        nodes, reached = [], 0
        for start, end, entry in words:
            nodes.append(Node(self, text[start:end], text[reached:start], entry))
            reached = end
        return nodes

    def _written(self, batch: Batch) -> str:
        return str(self._writer.write(batch).data, "utf-8", "surrogatepass").rstrip(" \n")

    def _usual_dictionary(self) -> str | None:
        return None

    def _usual_wrapper(self) -> Any:
        return None


class Tagger(GenericTagger):
    """For UniDic, whose fields it names. The default is the unidic package, or else unidic-lite."""

    def __init__(self, args: str = "", wrapper: None = None) -> None:
        super().__init__(args)

    def _usual_dictionary(self) -> str:
        return "unidic" if find_spec("unidic") else "unidic-lite"

    def _usual_wrapper(self) -> Any:
        if len(self.analyzer.fields) not in _UNIDIC:
            raise InputError("this dictionary is not UniDic; use GenericTagger")
        return _UNIDIC[len(self.analyzer.fields)]


def _options(args: str) -> dict[str, str]:
    """As the settings of a dicrc."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    formats = "node-format", "unk-format", "bos-format", "eos-format"
    names = "dicdir", "rcfile", "userdic", "output-format-type", "max-grouping-size", *formats
    for letter, name in zip("druOMFUBE", names, strict=True):
        parser.add_argument(f"-{letter}", f"--{name}", dest=name)
    try:
        known, others = parser.parse_known_args(shlex.split(args))
    except argparse.ArgumentError as error:
        raise InputError(str(error)) from None
    if others:
        raise InputError(f"zengo does not have MeCab's option {others[0]}")
    given = {name: value for name, value in vars(known).items() if value is not None}
    if (path := given.pop("rcfile", None)) is None:
        return given
    settings = read_settings(Path(path).read_text("utf-8-sig", "replace"), path)
    return {k: v.replace("$(rcpath)", str(Path(path).parent)) for k, v in settings.items()} | given
