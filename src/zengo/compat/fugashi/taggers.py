"""fugashi's taggers: `GenericTagger` for any dictionary, and `Tagger` for UniDic."""

import math
import operator
import os
import shlex
import string
from dataclasses import replace
from importlib import import_module
from typing import Any

from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.compat.fugashi.arguments import (
    MeCabError,
    MeCabFlag,
    parse_command,
    raising_as_fugashi,
    with_mecabrc,
)
from zengo.compat.fugashi.nodes import Node, UnidicNode
from zengo.compat.fugashi.wrappers import UNIDIC_WRAPPERS, Wrapper, make_tuple
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.lexicon_file import FORMAT_VERSION, UTF8_CHARSET, read_header
from zengo.morph.dictionary.opening import open_dictionary
from zengo.morph.dictionary.settings import (
    effective_settings,
    integer_setting,
    is_switched_on,
    listed_user_dictionaries,
)
from zengo.morph.output.columns import AnalysedPaths, ColumnWriter
from zengo.morph.output.formats import JSONL, chosen_format
from zengo.morph.output.macro_writer import fits_columns, macro_writer
from zengo.morph.output.node_writer import NodeWriter
from zengo.morph.search.node_lattice import NodeLattice
from zengo.morph.search.partial import NO_ENTRY, read_partial_input, unconstrained
from zengo.morph.search.searcher import MOST_GROUPING, Searcher, SearchRules
from zengo.morph.search.words import END, ENTRY, ORIGIN, START
from zengo.morph.segmenting import with_segmenter
from zengo.morph.user_dictionary import (
    read_user_dictionaries,
    read_user_dictionary,
    searcher_with_user_words,
    with_other_spellings,
)

_FLAGS = (
    MeCabFlag("rcfile", "r"),
    MeCabFlag("dicdir", "d"),
    MeCabFlag("userdic", "u"),
    MeCabFlag("lattice-level", "l"),
    MeCabFlag("output-format-type", "O"),
    MeCabFlag("all-morphs", "a", takes_value=False),
    MeCabFlag("nbest", "N"),
    MeCabFlag("partial", "p", takes_value=False),
    MeCabFlag("marginal", "m", takes_value=False),
    MeCabFlag("max-grouping-size", "M"),
    MeCabFlag("node-format", "F"),
    MeCabFlag("unk-format", "U"),
    MeCabFlag("bos-format", "B"),
    MeCabFlag("eos-format", "E"),
    MeCabFlag("eon-format", "S"),
    MeCabFlag("unk-feature", "x"),
    MeCabFlag("theta", "t"),
    # These belong to the `mecab` program, and its library ignores them.
    MeCabFlag("input-buffer-size", "b"),
    MeCabFlag("allocate-sentence", "C", takes_value=False),
    MeCabFlag("cost-factor", "c"),
    MeCabFlag("output", "o"),
    MeCabFlag("dictionary-info", "D", takes_value=False),
    MeCabFlag("dump-config", "P", takes_value=False),
    MeCabFlag("version", "v", takes_value=False),
    MeCabFlag("help", "h", takes_value=False),
)


def try_import_unidic() -> str | None:
    """Find the UniDic that `Tagger` uses by default.

    Returns
    -------
    str or None
        The folder of the package unidic, or else of unidic-lite, or None if neither is installed.
    """
    for package in ("unidic", "unidic_lite"):
        try:
            return str(import_module(package).DICDIR)
        except ImportError:
            continue
    return None


class GenericTagger:
    """Analyse text with any of MeCab's dictionaries.

    Parameters
    ----------
    args : str, default=""
        MeCab's options. If neither they nor a mecabrc name a dictionary, it is IPADIC.
    wrapper : callable, default=make_tuple
        Is called with the fields of a word's features, to make the node's `feature`. A named
        tuple gets None for the fields that the word lacks.
    quiet : bool, default=False
        Has no effect, since an error is always one line.

    Raises
    ------
    RuntimeError
        If an option, or a file that it names, cannot be used.

    Examples
    --------
    >>> from zengo.compat import fugashi
    >>> tagger = fugashi.GenericTagger("-d ipadic -O wakati")
    >>> tagger.parse("犬が走った")
    '犬 が 走っ た'
    >>> [node.feature[0] for node in tagger("犬が走った")]
    ['名詞', '助詞', '動詞', '助動詞']
    """

    _node_class = Node

    def __init__(
        self, args: str = "", wrapper: Wrapper | None = make_tuple, quiet: bool = False
    ) -> None:
        self._args = args
        self._wrapper = wrapper or make_tuple
        #: The wrapped features of each entry that has been met, if they cannot be changed.
        self._shared_features: dict[int | str, Any] = {}
        with raising_as_fugashi():
            options = parse_command(shlex.split(args), _FLAGS).options
            user_settings = with_mecabrc(options)
            self._dictionary_name = user_settings.get("dicdir") or None
            dictionary = open_dictionary(self._dictionary_name)
            self._settings = effective_settings(dictionary.settings | user_settings, options)
            if chosen_format(self._settings).name == JSONL:
                raise InputError("MeCab has no format jsonl; `zengo analyze` writes it")
            # The scale of the costs is a fact about the dictionary, which MeCab's -c never alters.
            self._theta = _theta(self._settings["theta"], default=1 / dictionary.cost_factor)
            self._searcher = _searcher_for(replace(dictionary, settings=self._settings))
        self._is_partial = is_switched_on(self._settings, "partial")
        self._needs_lattice = self._is_partial or is_switched_on(self._settings, "all-morphs")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._args, self._wrapper)

    def __call__(self, text: str) -> list[Node]:
        """Return the words of a text, as `parseToNodeList` does.

        Parameters
        ----------
        text : str
            The text.

        Returns
        -------
        list of Node
            Its words.
        """
        return self.parseToNodeList(text)

    def parseToNodeList(self, text: str) -> list[Node]:
        """Return the words of a text.

        Parameters
        ----------
        text : str
            The text, or with the option -p its lines of constraints.

        Returns
        -------
        list of Node
            The words of its best analysis, or with the option -a every candidate.
        """
        if self._needs_lattice or not isinstance(text, str):
            [nodes] = self._nodes_from_lattice(text, nbest=None)
            return nodes
        node_class = self._node_class
        nodes = []
        previous_end = 0
        for start, end, entry in self._searcher.best_words_of_one(text):
            nodes.append(node_class(self, text[start:end], text[previous_end:start], entry))
            previous_end = end
        return nodes

    def parse(self, text: str) -> str:
        """Return a text's analysis in the output format.

        Parameters
        ----------
        text : str
            The text, or with the option -p its lines of constraints.

        Returns
        -------
        str
            What MeCab would print, without the spaces at its end.
        """
        writer = self._best_path_writer
        if writer is None:
            return self._text_from_lattice(text, nbest=None)
        words = self._searcher.best_words(Strings.of([_checked_text(text)]))
        output = writer.write(AnalysedPaths(words))
        return str(output.data, "utf-8", "surrogatepass").rstrip(string.whitespace)

    def nbest(self, text: str, num: int = 10) -> str:
        """Return the best analyses of a text in the output format.

        Parameters
        ----------
        text : str
            The text.
        num : int, default=10
            The most analyses to give.

        Returns
        -------
        str
            What MeCab would print, without the spaces at its end.
        """
        if operator.index(num) < 1:
            raise InputError(f"num must be at least 1, not {num}")
        return self._text_from_lattice(text, num)

    def nbestToNodeList(self, text: str, num: int = 10) -> list[list[Node]]:
        """Return the words of each of the best analyses of a text.

        Parameters
        ----------
        text : str
            The text.
        num : int, default=10
            The most analyses to give.

        Returns
        -------
        list of list of Node
            The words of each analysis, the best first.
        """
        return self._nodes_from_lattice(text, max(operator.index(num), 0))

    @property
    def dictionary_info(self) -> list[dict[str, Any]]:
        """The file name, charset, size and version of the system's dictionary and each user's."""
        dictionary = self._searcher.dictionary
        name = self._dictionary_name
        folder = name if name is not None and os.path.isdir(name) else str(dictionary.folder)
        system_path = os.path.join(folder, "sys.dic")
        infos = [_compiled_info(system_path) or _source_info(system_path, dictionary.system.size)]
        for path in listed_user_dictionaries(self._settings):
            info = _compiled_info(path)
            infos.append(info or _source_info(path, read_user_dictionary(dictionary, path).size))
        return infos

    @lazy
    def _best_path_writer(self) -> ColumnWriter | None:
        """The quick writer, or None if the output needs more than the best path's words."""
        output_format = chosen_format(self._settings)
        if self._needs_lattice or not fits_columns(output_format):
            return None
        writer = macro_writer(self._searcher, output_format)
        return None if writer.needs_probabilities else writer

    @lazy
    def _node_writer(self) -> NodeWriter:
        return NodeWriter(self._settings)

    def _lattice(self, text: str) -> NodeLattice:
        text = _checked_text(text)
        constrained = read_partial_input(text) if self._is_partial else unconstrained(text)
        return NodeLattice(self._searcher, constrained, self._theta)

    def _text_from_lattice(self, text: str, nbest: int | None) -> str:
        return self._node_writer.write(self._lattice(text), nbest).rstrip(string.whitespace)

    def _nodes_from_lattice(self, text: str, nbest: int | None) -> list[list[Node]]:
        lattice = self._lattice(text)
        analyses = []
        for _bos, *words, _eos in self._node_writer.listed_nodes(lattice, nbest):
            analyses.append([self._node(lattice, word.node) for word in words])
        return analyses

    def _node(self, lattice: NodeLattice, number: int) -> Node:
        row = lattice.rows[number].tolist()
        entry = lattice.entry(number).features if row[ENTRY] == NO_ENTRY else row[ENTRY]
        surface = lattice.text[row[START] : row[END]]
        white_space = lattice.text[row[ORIGIN] : row[START]]
        return self._node_class(self, surface, white_space, entry)


class Tagger(GenericTagger):
    """Analyse text with UniDic, whose fields it names.

    Parameters
    ----------
    arg : str, default=""
        MeCab's options. The default dictionary is the package unidic, or else unidic-lite.
    _pickled_wrapper : object, default=None
        Has no effect. A pickle passes it, since it makes every tagger from two arguments.

    Raises
    ------
    RuntimeError
        If an option or a file cannot be used, or the dictionary is not UniDic.

    Examples
    --------
    >>> from zengo.compat import fugashi
    >>> [(node.surface, node.feature.lemma) for node in fugashi.Tagger()("犬が走った")]
    [('犬', '犬'), ('が', 'が'), ('走っ', '走る'), ('た', 'た')]
    """

    _node_class = UnidicNode

    def __init__(self, arg: str = "", _pickled_wrapper: Any = None) -> None:
        folder = try_import_unidic()
        defaults = ["-r", os.path.join(folder, "mecabrc"), "-d", folder] if folder else []
        super().__init__(f"{shlex.join(defaults)} {arg}")
        self._args = arg
        n_fields = len(self._searcher.dictionary.field_names)
        if n_fields not in UNIDIC_WRAPPERS:
            raise MeCabError(
                "Unknown dictionary format, use a GenericTagger. Tagger needs UniDic, such as "
                "the one from pip install unidic-lite."
            )
        self._wrapper = UNIDIC_WRAPPERS[n_fields]


def _searcher_for(dictionary: Dictionary) -> Searcher:
    """Return the searcher of a dictionary whose settings are those in effect."""
    grouping = integer_setting(dictionary.settings, "max-grouping-size")
    if grouping < 0:  # MeCab reads it as unsigned, and 0 as its default.
        grouping = MOST_GROUPING
    user_words = with_other_spellings(read_user_dictionaries(dictionary))
    rules = SearchRules(grouping or None)
    return with_segmenter(searcher_with_user_words(dictionary, user_words, rules))


def _compiled_info(path: str) -> dict[str, Any] | None:
    """Return what a compiled file says of itself, or None if it is not one."""
    header = read_header(path)
    if header is None:
        return None
    return {
        "filename": path,
        "charset": header.charset,
        "size": header.n_entries,
        "version": header.version,
    }


def _source_info(path: str, size: int) -> dict[str, Any]:
    """Return what a file would say, for words that come straight from their sources."""
    return {"filename": path, "charset": UTF8_CHARSET, "size": size, "version": FORMAT_VERSION}


def _checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"the text must be a str, not {type(text).__name__}")
    return text


def _theta(setting: str, default: float) -> float:
    try:
        theta = float(setting) if setting else default
    except ValueError:
        theta = math.nan
    if not math.isfinite(theta):
        raise InputError(f"theta must be a number, not {setting!r}")
    return theta
