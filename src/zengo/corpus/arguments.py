"""Moved."""  # SHIM

from zengo.corpus.loading.arguments import is_corpus as is_corpus  # SHIM
from zengo.corpus.loading.arguments import names_files as names_files  # SHIM

__all__ = ["is_corpus", "names_files"]  # SHIM
