"""fugashi's public interface: `Tagger`, `GenericTagger`, their nodes and their features."""

import math
import operator
import os
import shlex
import string
import sys
from collections import namedtuple
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.compat.mecab_compiler import build_dictionary
from zengo.compat.mecab_options import (
    TAGGER_OPTIONS,
    MeCabError,
    raising_as_fugashi,
    read_command,
    with_mecabrc,
)
from zengo.morph.analyzer import Analyzer
from zengo.morph.dictionary.dictionary import open_dictionary
from zengo.morph.dictionary.features import split_fields
from zengo.morph.dictionary.lexicon import VERSION, Header, read_header
from zengo.morph.dictionary.settings import (
    JSONL,
    in_effect,
    listed_user_dictionaries,
    output_format,
    whole_number,
)
from zengo.morph.output.macros import Entry
from zengo.morph.output.node_writer import NodeWriter
from zengo.morph.output.writers import Batch, Writer
from zengo.morph.search.nodes import NodeLattice
from zengo.morph.search.partial import NO_ENTRY, read_partial, unconstrained
from zengo.morph.search.searcher import MOST_GROUPING
from zengo.morph.search.viterbi import END, ENTRY, ORIGIN, START
from zengo.morph.user_dictionary import read_user_dictionary

__all__ = [
    "GenericTagger",
    "Node",
    "Tagger",
    "UnidicFeatures17",
    "UnidicFeatures26",
    "UnidicFeatures29",
    "UnidicNode",
    "build_dictionary",
    "create_feature_wrapper",
    "make_tuple",
    "try_import_unidic",
]


def make_tuple(*args: Any) -> tuple[Any, ...]:
    """Return the arguments as a tuple. This is the default wrapper of features."""
    return args


def try_import_unidic() -> str | None:
    """Return the folder of the package unidic, or else of unidic-lite, or else None."""
    for package in ("unidic", "unidic_lite"):
        try:
            return str(import_module(package).DICDIR)
        except ImportError:
            continue
    return None


def create_feature_wrapper(name: str, fields: str | Sequence[str], default: Any = None) -> Any:
    """Create a named tuple for a dictionary's features.

    Parameters
    ----------
    name : str
        The name of the class.
    fields : str or sequence of str
        The names of the fields, as `collections.namedtuple` takes them.
    default : object, default None
        The value of the fields that a word lacks.
    """
    names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    # Pickle looks for a class in its module, which is the caller's as for any named tuple.
    module = sys._getframe(1).f_globals.get("__name__", __name__)
    make: Any = namedtuple
    wrapper = make(name, names, defaults=[default] * len(names), module=module)
    wrapper._missing_field = default
    return wrapper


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
    """A word. Unlike fugashi's, it stays valid after later calls.

    Attributes
    ----------
    surface : str
        The word as the text has it.
    white_space : str
        The spaces that were skipped before it.
    """

    __slots__ = "_entry", "_own_feature", "_tagger", "surface", "white_space"
    _own_feature: Any

    def __init__(
        self, tagger: "GenericTagger", surface: str, white_space: str, entry: int | str
    ) -> None:
        self.surface = surface
        self.white_space = white_space
        self._tagger = tagger
        #: An entry's number, or the features of a fixed word that no entry fits.
        self._entry = entry

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, value in state[1].items():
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
        if not hasattr(self, "_own_feature"):
            self._own_feature = self._tagger._wrapped(self.feature_raw)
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
        return isinstance(self._entry, str) or self._entry >= self._tagger._searcher.first_unknown

    @property
    def stat(self) -> int:
        """MeCab's status: 1 for an unknown word, and 0 for any other."""
        return int(self.is_unk)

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
        [numbers] = self._tagger._searcher.numbers(np.array([self._entry])).tolist()
        return Entry("", numbers).pos_id

    @property
    def char_type(self) -> int:
        """The class of the first character, from the dictionary's char.def."""
        characters = self._tagger._searcher.dictionary.characters
        return int(characters.main_classes(np.array(ord(self.surface[0]))))

    def __repr__(self) -> str:
        return self.surface


class UnidicNode(Node):
    """A word of UniDic."""

    __slots__ = ()

    @property
    def pos(self) -> str:
        """The four fields of the part of speech, joined by commas."""
        return ",".join(map(str, self.feature[:4]))


class GenericTagger:
    """Analyse text with any of MeCab's dictionaries.

    Parameters
    ----------
    args : str, default ""
        MeCab's options. If neither they nor a mecabrc name a dictionary, it is IPADIC.
    wrapper : callable, default `make_tuple`
        Is called with the fields of a word's features, to make the node's `feature`. A named
        tuple gets None for the fields that the word lacks.
    quiet : bool, default False
        Has no effect, since an error is always one line.

    Raises
    ------
    RuntimeError
        If an option, or a file that it names, cannot be used.
    """

    _node_class = Node

    def __init__(
        self, args: str = "", wrapper: Callable[..., Any] | None = make_tuple, quiet: bool = False
    ) -> None:
        self._args = args
        self._wrapper = wrapper or make_tuple
        self._shared_features: dict[int | str, Any] = {}
        with raising_as_fugashi():
            command, _ = read_command(shlex.split(args), TAGGER_OPTIONS)
            given = with_mecabrc(command)
            self._folder = given.get("dicdir") or None
            dictionary = open_dictionary(self._folder)
            self._settings = in_effect(dictionary.settings | given, command)
            if output_format(self._settings).name == JSONL:
                raise InputError("MeCab has no format jsonl; `zengo analyze` writes it")
            # The scale of the costs is a fact about the dictionary, which MeCab's -c never alters.
            self._theta = _theta(self._settings["theta"], 1 / dictionary.cost_factor)
            grouping = whole_number(self._settings, "max-grouping-size")
            self._analyzer = Analyzer(
                replace(dictionary, settings=self._settings),
                max_grouping=MOST_GROUPING if grouping < 0 else grouping or None,
            )
        self._searcher = self._analyzer.searcher
        self._is_partial = bool(whole_number(self._settings, "partial"))
        self._lists_best_words = not (
            self._is_partial or whole_number(self._settings, "all-morphs")
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._args, self._wrapper)

    def __call__(self, text: str) -> list[Node]:
        """Return the words of a text, as `parseToNodeList` does."""
        return self.parseToNodeList(text)

    def parseToNodeList(self, text: str) -> list[Node]:
        """Return the words of a text."""
        if not (self._lists_best_words and isinstance(text, str)):
            return self._node_lists(text, None)[0]
        node_class, nodes, reached = self._node_class, [], 0
        for start, end, entry in self._searcher.find_one(text):
            nodes.append(node_class(self, text[start:end], text[reached:start], entry))
            reached = end
        return nodes

    def parse(self, text: str) -> str:
        """Return a text's analysis in the output format, without the spaces at its end."""
        if self._is_partial or self._writer.needs_probabilities:
            return self._written(text, None)
        output = self._writer.write(Batch(self._analyzer.prepared([_checked(text)])()))
        return str(output.data, "utf-8", "surrogatepass").rstrip(string.whitespace)

    def nbest(self, text: str, num: int = 10) -> str:
        """Return the `num` best analyses of a text in the output format."""
        if operator.index(num) < 1:
            raise InputError(f"num must be at least 1, not {num}")
        return self._written(text, num)

    def nbestToNodeList(self, text: str, num: int = 10) -> list[list[Node]]:
        """Return the words of each of the `num` best analyses of a text."""
        return self._node_lists(text, max(operator.index(num), 0))

    @property
    def dictionary_info(self) -> list[dict[str, Any]]:
        """The file name, charset, size and version of the system's dictionary and each user's."""
        dictionary = self._searcher.dictionary
        is_folder = self._folder is not None and os.path.isdir(self._folder)
        system = os.path.join(str(self._folder if is_folder else dictionary.folder), "sys.dic")
        infos = []
        for name in (system, *listed_user_dictionaries(self._settings)):
            header = read_header(Path(name))
            if header is None:  # The words come straight from their sources.
                size = len(dictionary.system.entries)
                if name != system:
                    size = len(read_user_dictionary(dictionary, Path(name), False, "utf-8").numbers)
                header = Header("utf8", size, VERSION)
            infos.append({"filename": name, **header._asdict()})
        return infos

    @lazy
    def _writer(self) -> Writer:
        return Writer(self._searcher, self._analyzer.fields, None, options=self._settings)

    @lazy
    def _node_writer(self) -> NodeWriter:
        return NodeWriter(self._settings)

    def _lattice(self, text: str) -> NodeLattice:
        read = read_partial if self._is_partial else unconstrained
        return NodeLattice(self._searcher, read(_checked(text)), self._theta)

    def _written(self, text: str, nbest: int | None) -> str:
        return self._node_writer.write(self._lattice(text), nbest).rstrip(string.whitespace)

    def _node_lists(self, text: str, nbest: int | None) -> list[list[Node]]:
        lattice = self._lattice(text)
        return [
            [self._node(lattice, step.node) for step in steps[1:-1]]
            for steps in self._node_writer.readings(lattice, nbest)
        ]

    def _node(self, lattice: NodeLattice, node: int) -> Node:
        word = lattice.words[node].tolist()
        entry = lattice.entry(node).features if word[ENTRY] == NO_ENTRY else word[ENTRY]
        surface = lattice.text[word[START] : word[END]]
        return self._node_class(self, surface, lattice.text[word[ORIGIN] : word[START]], entry)

    def _wrapped(self, features: str) -> Any:
        fields = split_fields(features)
        missing = len(getattr(self._wrapper, "_fields", ())) - len(fields)
        return self._wrapper(*fields, *[getattr(self._wrapper, "_missing_field", None)] * missing)


class Tagger(GenericTagger):
    """Analyse text with UniDic, whose fields it names.

    Parameters
    ----------
    arg : str, default ""
        MeCab's options. The default dictionary is the package unidic, or else unidic-lite.

    Raises
    ------
    RuntimeError
        If an option or a file cannot be used, or the dictionary is not UniDic.
    """

    _node_class = UnidicNode

    def __init__(self, arg: str = "", _pickled_wrapper: Any = None) -> None:
        folder = try_import_unidic()
        usual = ["-r", os.path.join(folder, "mecabrc"), "-d", folder] if folder else []
        super().__init__(shlex.join(usual) + " " + arg)
        self._args = arg
        if len(self._analyzer.fields) not in _UNIDIC:
            raise MeCabError(
                "Unknown dictionary format, use a GenericTagger. Tagger needs UniDic, such as "
                "the one from pip install unidic-lite."
            )
        self._wrapper = _UNIDIC[len(self._analyzer.fields)]


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"the text must be a str, not {type(text).__name__}")
    return text


def _theta(given: str, default: float) -> float:
    try:
        theta = float(given) if given else default
    except ValueError:
        theta = math.nan
    if not math.isfinite(theta):
        raise InputError(f"theta must be a number, not {given!r}")
    return theta
