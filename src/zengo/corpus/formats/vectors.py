"""Moved."""  # SHIM

from zengo.corpus.resources.vectors import read_vectors as read_vectors  # SHIM

__all__ = ["read_vectors"]  # SHIM
