"""Moved."""  # SHIM

from zengo.corpus.document import one_sequence as one_sequence  # SHIM

__all__ = ["one_sequence"]  # SHIM
