"""The text files that a dictionary's folder has whether it is compiled or not."""

import re
from pathlib import Path

from zengo.morph.dictionary.settings import read_settings
from zengo.morph.dictionary.text_files import BYTE_ORDER_MARK

#: The files that training and the filling in of ids read. A dictionary may lack any of them.
_DEFINITION_FILES = "feature.def", "rewrite.def", "pos-id.def", "left-id.def", "right-id.def"
_NOTICE_FILE = re.compile(r"(COPYING|LICEN[CS]E|AUTHORS|NOTICE|BSD|L?GPL)(\.\w+)?")


def read_dicrc(folder: Path, encoding: str, fallback_encoding: str) -> dict[str, str]:
    """Return the settings in the dicrc, read in the fallback if it is not in the encoding."""
    path = folder / "dicrc"
    data = path.read_bytes()
    try:
        text = data.decode(encoding)
    except UnicodeError:
        text = data.decode(fallback_encoding, "replace")
    return read_settings(text.removeprefix(BYTE_ORDER_MARK), path)


def read_definitions(folder: Path, encoding: str) -> dict[str, str]:
    """Return the text of each file of definitions, by its name."""
    return {
        name: (folder / name).read_text(encoding, "replace").removeprefix(BYTE_ORDER_MARK)
        for name in _DEFINITION_FILES
        if (folder / name).exists()
    }


def read_notices(folder: Path) -> dict[str, bytes]:
    """Return the bytes of each licence or list of credits, by its name."""
    return {
        path.name: path.read_bytes()
        for path in folder.iterdir()
        if _NOTICE_FILE.fullmatch(path.name) and path.is_file()
    }
