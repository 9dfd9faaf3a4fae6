"""Rebuilding a tokeniser from a model file. One that has a dictionary is rebuilt by its tagger."""

from collections.abc import Mapping
from typing import Any

from zengo.base.modelfile import Contents
from zengo.corpus.text.split_rules import SplitRules
from zengo.corpus.tokenising.tokeniser import PatternTokeniser, Tokeniser


def tokeniser_from(settings: Mapping[str, Any], contents: Contents) -> Tokeniser:
    """Return the tokeniser that gave these settings, and whose arrays a model file holds."""
    tokeniser: Tokeniser
    if "segmenter" in settings:
        # Other models start sooner without its kernels.
        from zengo.corpus.tokenising.segmenting_tokeniser import SegmentingTokeniser

        tokeniser = SegmentingTokeniser.from_contents(settings, contents)
    elif "pattern" in settings:
        tokeniser = PatternTokeniser(settings["pattern"])
    else:
        tokeniser = Tokeniser(SplitRules.from_settings(settings))
    return tokeniser.with_saved_settings(settings)
