"""SHIM."""

# SHIM
from zengo.morph.search.searcher import Rules as Rules
from zengo.morph.search.searcher import Searcher as Searcher
