"""Moved."""  # SHIM

from zengo.corpus.io.files import OTHER_FILES as OTHER_FILES  # SHIM
from zengo.corpus.io.files import STANDARD_STREAM as STANDARD_STREAM  # SHIM
from zengo.corpus.io.files import Encoding as Encoding  # SHIM
from zengo.corpus.io.files import encoding_of as encoding_of  # SHIM
from zengo.corpus.io.files import files_of as files_of  # SHIM
from zengo.corpus.io.files import named_encoding as own_encoding  # SHIM
from zengo.corpus.io.files import paths_in as paths_in  # SHIM
from zengo.corpus.io.files import portable_encoding as portable  # SHIM
from zengo.corpus.io.files import wrong_encoding as wrong_encoding  # SHIM

__all__ = [
    "OTHER_FILES",
    "STANDARD_STREAM",
    "Encoding",
    "encoding_of",
    "files_of",
    "own_encoding",
    "paths_in",
    "portable",
    "wrong_encoding",
]  # SHIM
