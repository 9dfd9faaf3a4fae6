"""Moved."""  # SHIM

from zengo.corpus.io.fields import Lines as Lines  # SHIM

__all__ = ["Lines"]  # SHIM
