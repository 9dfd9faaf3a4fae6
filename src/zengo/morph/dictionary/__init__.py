"""MeCab's dictionaries: reading compiled ones, compiling sources, and writing the result.

Start at `opening.open_dictionary`, which gives a `dictionary.Dictionary`. Its parts are a `lexicon`
of known words and one of unknown words, the `connections` and the `characters`. It may also
carry a `segmenter`.
"""

from zengo.base.imports import lazy_exports

_HOMES = {
    "Dictionary": "zengo.morph.dictionary.dictionary",  # Released pickles use this name.
    "open_dictionary": "zengo.morph.dictionary.opening",  # Released pickles use this name.
}
__getattr__ = lazy_exports(__name__, _HOMES)
