"""Moved."""  # SHIM

from zengo.corpus.loading.pipes import open_live as opened_live  # SHIM

__all__ = ["opened_live"]  # SHIM
