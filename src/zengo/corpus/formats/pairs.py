"""Moved."""  # SHIM

from zengo.corpus.resources.pairs import read_captions as read_captions  # SHIM
from zengo.corpus.resources.pairs import read_lines as read_lines  # SHIM
from zengo.corpus.resources.pairs import read_pairs as read_pairs  # SHIM

__all__ = ["read_captions", "read_lines", "read_pairs"]  # SHIM
