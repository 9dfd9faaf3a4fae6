"""Moved."""  # SHIM

from zengo.corpus.loading.remote import RemoteChunk as Piece  # SHIM
from zengo.corpus.loading.remote import RemoteCorpus as RemoteCorpus  # SHIM
from zengo.corpus.loading.remote import RemoteTable as RemoteTable  # SHIM
from zengo.corpus.loading.remote import remote_corpus_chunks as corpus_pieces  # SHIM
from zengo.corpus.loading.remote import remote_line_chunks as line_pieces  # SHIM

__all__ = ["Piece", "RemoteCorpus", "RemoteTable", "corpus_pieces", "line_pieces"]  # SHIM
