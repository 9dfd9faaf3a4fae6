"""Moved."""  # SHIM

from zengo.corpus.tokenising.tokeniser import PatternTokeniser as PatternTokeniser  # SHIM
from zengo.corpus.tokenising.tokeniser import Tokeniser as Tokeniser  # SHIM
from zengo.corpus.tokenising.tokeniser import cut_at as cut_at  # SHIM
from zengo.corpus.tokenising.tokeniser import tokeniser_from as tokeniser_from  # SHIM
from zengo.corpus.tokenising.tokeniser import with_saved_cuts as with_saved_cuts  # SHIM

__all__ = ["PatternTokeniser", "Tokeniser", "cut_at", "tokeniser_from", "with_saved_cuts"]  # SHIM
