# SHIM
from zengo.crf.features.tag_dictionary import NO_CLASS
from zengo.crf.features.tag_dictionary import TagCounts as Sighted
from zengo.crf.features.tag_dictionary import TagDictionary as Lexicon
from zengo.crf.features.tag_dictionary import folds_of as parts_of

__all__ = ["NO_CLASS", "Lexicon", "Sighted", "parts_of"]
