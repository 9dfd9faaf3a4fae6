"""Moved."""  # SHIM

from zengo.corpus.loading.opening import corpus_name as corpus_name  # SHIM
from zengo.corpus.loading.opening import open_each as open_each  # SHIM
from zengo.corpus.loading.opening import open_file as opened  # SHIM

__all__ = ["corpus_name", "open_each", "opened"]  # SHIM
