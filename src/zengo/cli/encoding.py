"""`--encoding`."""

import os

from zengo.base.errors import InputError
from zengo.corpus.files import OTHER_FILES, STANDARD_STREAM, Encoding


def encodings(given: list[str] | None) -> Encoding:
    """Return what the values of `--encoding` say: each is NAME, or FILE=NAME."""
    named = {}
    for value in given or ():
        file, _, name = value.rpartition("=")
        if file and file != STANDARD_STREAM and not os.path.exists(file):
            raise InputError(f"--encoding names {file}, but there is no such file")
        named[file or OTHER_FILES] = name
    return named if named.keys() - {OTHER_FILES} else named.get(OTHER_FILES, "utf-8")
