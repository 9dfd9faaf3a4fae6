"""Moved."""  # SHIM

from zengo.corpus.sentence import with_text as with_text  # SHIM
from zengo.corpus.tokenising.conversion import document_of as document_of  # SHIM
from zengo.corpus.tokenising.projection import Projection as Projection  # SHIM

__all__ = ["Projection", "document_of", "with_text"]  # SHIM
