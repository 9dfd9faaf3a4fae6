"""Training a segmenter to go with a dictionary, which it then has as a list of known words.

The dictionary's costs are learnt without it. Learning them with held-out boundary costs in the
lattices is no more accurate, and would spoil them for MeCab, which knows nothing of a segmenter.
"""

from collections.abc import Callable
from itertools import pairwise

from zengo.base.parallel import Workers
from zengo.corpus.segmenting.defaults import C1, C2_CANDIDATES, MAX_ITERATIONS
from zengo.corpus.segmenting.examples import Example
from zengo.corpus.segmenting.training import SegmenterTrainer
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.segmenter import DictionarySegmenter
from zengo.morph.evaluation.gold import GoldCorpus


def train_segmenter(
    dictionary: Dictionary,
    gold: GoldCorpus,
    workers: Workers,
    progress: Callable[[str, float], None],
) -> DictionarySegmenter:
    """Learn a segmenter from a corpus and from the surfaces of a dictionary.

    That must be the dictionary from before training. The trained one has every word of the corpus,
    so the segmenter would learn to trust it as it never can on new text.
    """
    surfaces, _ = dictionary.system.table().surfaces.distinct()
    trainer = SegmenterTrainer(_examples(gold), surfaces.tolist("replace"), workers)

    def report(iteration: int) -> None:
        progress("segmenter", iteration / MAX_ITERATIONS)

    return DictionarySegmenter(trainer.fit(C1, C2_CANDIDATES[0], MAX_ITERATIONS, report))


def _examples(gold: GoldCorpus) -> list[Example]:
    """Return each sentence as a paragraph, which is how an analyser is usually given it."""
    spans = list(zip(gold.starts.tolist(), gold.ends.tolist(), strict=True))
    return [
        Example(text, spans[first:end], [(0, len(text))])
        for text, (first, end) in zip(gold.texts, pairwise(gold.bounds.tolist()), strict=True)
    ]
