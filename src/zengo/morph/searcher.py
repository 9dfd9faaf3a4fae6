"""SHIM. Released pickles name what is here."""

# SHIM
from zengo.morph.search.searcher import Searcher as Searcher
from zengo.morph.search.searcher import SearchRules

Rules = SearchRules
