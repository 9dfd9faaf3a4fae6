"""fugashi's `build_dictionary`, which takes the arguments of `mecab-dict-index`."""

import shlex
from pathlib import Path

from zengo.base.errors import InputError
from zengo.base.writing import write_whole
from zengo.compat.mecab_options import Options, raising_as_fugashi, read_command
from zengo.corpus.files import OTHER_FILES
from zengo.morph.dictionary.dictionary import compiled_from, open_dictionary
from zengo.morph.dictionary.lexicon import USER, python_encoding, read_header
from zengo.morph.search.searcher import Searcher
from zengo.morph.user_dictionary import read_user_dictionary, user_lexicon

#: `model`, `charset` and `posid` change nothing: blank costs and POS ids are always filled in, and
#: the result is always in UTF-8.
_OPTIONS: Options = {
    "dicdir=": "d",
    "outdir=": "o",
    "userdic=": "u",
    "dictionary-charset=": "f",
    "build-sysdic": "s",
    "build-unknown": "U",
    "build-charcategory": "C",
    "build-matrix": "",
    "model=": "m",
    "charset=": "ct",
    "posid": "p",
}
_FILES = {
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
    """
    with raising_as_fugashi():
        given, sources = read_command(shlex.split(args)[1:], _OPTIONS)
        folder = Path(given.get("dicdir", "."))
        encoding = None
        if "dictionary-charset" in given:
            encoding = python_encoding(given["dictionary-charset"], "-f")
        if given.get("userdic"):
            _build_user(folder, [*map(Path, sources)], encoding, Path(given["userdic"]))
        else:
            parts = given.keys() & _FILES.keys() or _FILES.keys()
            names = {name for part in parts for name in _FILES[part]}
            _build_system(folder, names, encoding, Path(given.get("outdir", ".")))


def _build_user(folder: Path, sources: list[Path], encoding: str | None, output: Path) -> None:
    if not sources:
        raise InputError("there is no CSV file of words among the arguments")
    if output.is_file() and output.stat().st_size and not read_header(output):
        raise InputError(f"{output}: this is not a compiled dictionary, so it is not replaced")
    dictionary = open_dictionary(folder)
    parts = [read_user_dictionary(dictionary, x, False, encoding or "utf-8") for x in sources]
    lexicon = user_lexicon(Searcher(dictionary), parts)
    blocks = lexicon.to_bytes(USER, dictionary.connections.shape)
    write_whole(output, b"".join(blocks), "dictionary")


def _build_system(folder: Path, names: set[str], encoding: str | None, output: Path) -> None:
    encodings = {}
    if encoding:  # It is that of the words alone, and the dicrc speaks for the definitions.
        words = [x for x in folder.iterdir() if x.suffix.lower() == ".csv" or x.name == "unk.def"]
        encodings = dict.fromkeys([*map(str, words), OTHER_FILES], encoding)
    for name, blocks in compiled_from(folder, False, encodings).files():
        if name in names:
            write_whole(output / name, b"".join(blocks), "dictionary")
