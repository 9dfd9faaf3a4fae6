"""Moved."""  # SHIM

from zengo.corpus.tokenising.tokeniser_learning import learn_tokeniser as learn_tokeniser  # SHIM
from zengo.corpus.tokenising.tokeniser_learning import tokeniser_named as tokeniser_named  # SHIM

__all__ = ["learn_tokeniser", "tokeniser_named"]  # SHIM
