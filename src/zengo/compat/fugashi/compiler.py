"""fugashi's `build_dictionary`, which takes the arguments of `mecab-dict-index`."""

import shlex
from pathlib import Path

from zengo.base.errors import InputError
from zengo.base.writing import write_whole
from zengo.compat.fugashi.arguments import MeCabFlag, parse_command, raising_as_fugashi
from zengo.corpus.io.files import OTHER_FILES
from zengo.corpus.io.outputs import check_output
from zengo.morph.dictionary.compiler import compile_sources, word_files
from zengo.morph.dictionary.lexicon_file import LEXICON_FILE, LexiconType, lexicon_blocks
from zengo.morph.dictionary.opening import open_dictionary
from zengo.morph.dictionary.text_files import python_encoding
from zengo.morph.search.searcher import Searcher
from zengo.morph.user_dictionary import compile_user_lexicon, read_user_dictionary

_FLAGS = (
    MeCabFlag("dicdir", "d"),
    MeCabFlag("outdir", "o"),
    MeCabFlag("userdic", "u"),
    MeCabFlag("dictionary-charset", "f"),
    MeCabFlag("build-sysdic", "s", takes_value=False),
    MeCabFlag("build-unknown", "U", takes_value=False),
    MeCabFlag("build-charcategory", "C", takes_value=False),
    MeCabFlag("build-matrix", "", takes_value=False),
    # These change nothing: blank costs and POS ids are always filled in, and the result is always
    # in UTF-8.
    MeCabFlag("model", "m"),
    MeCabFlag("charset", "ct"),
    MeCabFlag("posid", "p", takes_value=False),
)
#: The files that each switch asks for. With none of the switches, all are written.
_FILES_BY_SWITCH = {
    "build-sysdic": ["sys.dic"],
    "build-unknown": ["unk.dic", "char.bin"],
    "build-charcategory": ["char.bin"],
    "build-matrix": ["matrix.bin"],
}


def build_dictionary(args: str) -> None:
    """Compile a user dictionary, or a folder of sources, into files that MeCab also loads.

    Parameters
    ----------
    args : str
        The command line of `mecab-dict-index`. Its first word is the program's name, and is
        ignored.

    Raises
    ------
    RuntimeError
        If an argument or a file cannot be used.

    Examples
    --------
    >>> import pathlib
    >>> from zengo.compat import fugashi
    >>> _ = pathlib.Path("words.csv").write_text("犬と猫,,,,名詞,固有名詞", encoding="utf-8")
    >>> fugashi.build_dictionary("mecab-dict-index -d ipadic -u words.dic words.csv")
    >>> fugashi.GenericTagger("-d ipadic -u words.dic")("犬と猫が走る")
    [犬と猫, が, 走る]
    """
    with raising_as_fugashi():
        _, *words = shlex.split(args) or [""]
        options, sources = parse_command(words, _FLAGS)
        folder = options.get("dicdir", ".")
        encoding = None
        if "dictionary-charset" in options:
            encoding = python_encoding(options["dictionary-charset"], "-f")

        if options.get("userdic"):
            _build_user(folder, sources, encoding or "utf-8", options["userdic"])
        else:
            switches = [name for name in _FILES_BY_SWITCH if name in options] or _FILES_BY_SWITCH
            file_names = {name for switch in switches for name in _FILES_BY_SWITCH[switch]}
            _build_system(Path(folder), file_names, encoding, Path(options.get("outdir", ".")))


def _build_user(folder: str, sources: list[str], encoding: str, output: str) -> None:
    if not sources:
        raise InputError("there is no CSV file of words among the arguments")
    check_output(output, LEXICON_FILE, sources)
    dictionary = open_dictionary(folder)
    tables = [read_user_dictionary(dictionary, source, encoding=encoding) for source in sources]
    lexicon = compile_user_lexicon(Searcher(dictionary), tables)
    blocks = lexicon_blocks(lexicon, LexiconType.USER, dictionary.id_counts)
    write_whole(output, b"".join(blocks), LEXICON_FILE.name)


def _build_system(folder: Path, file_names: set[str], encoding: str | None, output: Path) -> None:
    encodings = {}
    if encoding is not None:  # It is that of the words alone. The dicrc names the definitions'.
        paths = [*word_files(folder), folder / "unk.def"]
        encodings = dict.fromkeys([*map(str, paths), OTHER_FILES], encoding)
    dictionary = compile_sources(folder, skip_bad_rows=False, encoding=encodings)
    for name, blocks in dictionary.compiled_files():
        if name in file_names:
            write_whole(output / name, b"".join(blocks), LEXICON_FILE.name)
