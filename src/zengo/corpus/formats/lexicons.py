"""Moved."""  # SHIM

from zengo.corpus.resources.lexicons import LexiconEntry as Entry  # SHIM
from zengo.corpus.resources.lexicons import read_lexicon as read_lexicon  # SHIM

__all__ = ["Entry", "read_lexicon"]  # SHIM
