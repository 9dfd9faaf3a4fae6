"""Moved."""  # SHIM

from zengo.corpus.io.quoting import Dialect as Dialect  # SHIM

__all__ = ["Dialect"]  # SHIM
