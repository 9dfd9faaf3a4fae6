"""Moved."""  # SHIM

from zengo.corpus.text.cuts import Cuts as Cuts  # SHIM

__all__ = ["Cuts"]  # SHIM
