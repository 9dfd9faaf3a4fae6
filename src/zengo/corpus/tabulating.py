"""Moved."""  # SHIM

from zengo.corpus.tokenising.tabulating import Purpose as Purpose  # SHIM
from zengo.corpus.tokenising.tabulating import TabulatedChunk as Tabulated  # SHIM
from zengo.corpus.tokenising.tabulating import tabulate as tabulate  # SHIM

__all__ = ["Purpose", "Tabulated", "tabulate"]  # SHIM
