"""The options of the analyser, of its output, and of training its costs."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from zengo.base.checks import checked_count, checked_non_negative
from zengo.base.options import Options, option

#: At this weight a path's probability is the dictionary's times that of the segmenter's boundaries.
SEGMENTER_WEIGHT = 1.0


@dataclass(frozen=True)
class AnalyzerOptions(Options):
    """The keywords of `Analyzer` that make it depart from MeCab's usual analysis."""

    split_compounds: bool = option(False, "Prefer shorter words, as a search index needs.")
    normalize: bool = option(
        False,
        "Analyse the NFKC form of each text, and find users' words in that form too. Offsets "
        "still refer to the text as it was given.",
    )
    max_grouping: int | None = option(
        None,
        "The limit on a run of unknown characters that may become one word, as MeCab's -M.",
        check=checked_count,
        default_text="24",
    )
    astral_classes: bool = option(
        False,
        "Read characters past U+FFFF as kanji or symbols, where MeCab has one class for them all.",
    )
    segmenter: Any = option(
        None,
        "A segmenter's file, or in Python a Segmenter. Its scores for boundaries join the words' "
        "costs, and it proposes unknown words.",
        default_text="the one that the dictionary's folder carries, if any",
        is_path=True,
        metavar="FILE",
    )
    segmenter_weight: float | None = option(
        None,
        "What the segmenter's log-odds are multiplied by. With 0 no segmenter is used.",
        check=checked_non_negative,
        default_text=f"{SEGMENTER_WEIGHT:g}, or the one that the folder has for its own segmenter",
    )


@dataclass(frozen=True)
class AnalysisOutputOptions(Options):
    """The keywords of `Analyzer.analyze_files` that say what it writes."""

    output_format: str | None = option(
        None,
        "The format to write: mecab, wakati, jsonl, dump, em, none, or one that the dictionary's "
        "dicrc defines.",
        default_text="the one that the dicrc chooses, or mecab",
        metavar="NAME",
        short_flag="-O",
    )
    nbest: int | None = option(
        None,
        "Write this many of the best analyses of each line.",
        check=checked_count,
        default_text="only the best",
        short_flag="-N",
    )
    probabilities: bool = option(False, "Write JSON Lines with each word's probability.")
    svg: bool = option(
        False, "Draw the lattice as SVG. The input must then be a single, short line."
    )


@dataclass(frozen=True)
class CostOptions(Options):
    """The options of `Analyzer.train`, and of `zengo train --model morph`."""

    c1: float = option(
        0.0,
        "The L1 penalty. A larger one leaves more costs as they were.",
        check=checked_non_negative,
    )
    c2: float | None = option(
        None,
        "The L2 penalty. A larger one keeps the costs nearer to where they started.",
        check=checked_non_negative,
        default_text="0.5, or chosen on dev data if there is any",
    )
    max_iterations: int = option(
        200,
        "The most iterations of L-BFGS in each fit.",
        check=partial(checked_count, least=0),
    )
    objective: str = option(
        "likelihood",
        "What to maximise. With f1, training goes on from the likelihood's optimum to raise the "
        "expected word F-measure.",
        choices=("likelihood", "f1"),
    )
    from_scratch: bool = option(
        False,
        "Forget the dictionary's own costs. Otherwise training starts from them and stays near.",
    )
    with_segmenter: bool = option(
        False,
        "Also train a segmenter that knows the dictionary's words, for the new dictionary to carry "
        "and use. Dev data chooses its weight.",
    )
