"""Giving a searcher the segmenter that an analyser's options, or its dictionary, ask for."""

import os
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.morph.options import AnalyzerOptions
from zengo.morph.search.searcher import Searcher

_DEFAULT_OPTIONS = AnalyzerOptions()


def with_segmenter(searcher: Searcher, options: AnalyzerOptions = _DEFAULT_OPTIONS) -> Searcher:
    """Return a searcher with the options' segmenter, or else its dictionary's, if there is one."""
    segmenter = searcher.dictionary.segmenter
    weight = options.segmenter_weight
    if options.segmenter is None and segmenter is None:
        if weight:
            raise InputError("segmenter_weight needs a segmenter, and the dictionary has none")
        return searcher

    # Plain analysis starts sooner without the segmenter's kernels.
    from zengo.morph.dictionary.segmenter import DictionarySegmenter
    from zengo.morph.search.segmenting_searcher import SegmentingSearcher

    if options.segmenter is not None:
        segmenter = DictionarySegmenter.of(options.segmenter)
    assert segmenter is not None
    if weight is not None:
        segmenter = replace(segmenter, weight=weight)
    if segmenter.weight == 0:
        return searcher
    return SegmentingSearcher(searcher, segmenter.with_user_words(searcher.user_surfaces()))


def segmenter_arguments(options: AnalyzerOptions) -> dict[str, Any]:
    """Return the keywords that choose the same segmenter's file again, without the defaults."""
    arguments = {
        "segmenter": options.segmenter and os.path.abspath(options.segmenter),
        "segmenter_weight": options.segmenter_weight,
    }
    return {name: value for name, value in arguments.items() if value is not None}
