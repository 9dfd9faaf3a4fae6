"""fugashi's public interface, on zengo's analyser.

Write `from zengo.compat import fugashi` in place of `import fugashi`.
"""

from zengo.compat.fugashi.compiler import build_dictionary
from zengo.compat.fugashi.nodes import Node, UnidicNode
from zengo.compat.fugashi.taggers import GenericTagger, Tagger, try_import_unidic
from zengo.compat.fugashi.wrappers import (
    UnidicFeatures17,
    UnidicFeatures26,
    UnidicFeatures29,
    create_feature_wrapper,
    make_tuple,
)

__all__ = [
    "GenericTagger",
    "Node",
    "Tagger",
    "UnidicFeatures17",
    "UnidicFeatures26",
    "UnidicFeatures29",
    "UnidicNode",
    "build_dictionary",
    "create_feature_wrapper",
    "make_tuple",
    "try_import_unidic",
]
