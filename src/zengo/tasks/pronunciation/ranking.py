"""A word's most probable pronunciations, each summed over all of its alignments.

The tagger's best labellings suggest the pronunciations. Several labellings can spell the same
phonemes, so each pronunciation's probability then comes from the lattice of all its alignments.
"""

from collections.abc import Iterator

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.parallel import shard_ranges
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.corpus.resources.lexicons import LexiconEntry
from zengo.engine import Lattice
from zengo.tasks.pronunciation.lattices import AlignmentArcs
from zengo.tasks.pronunciation.letters import letter_table
from zengo.tasks.tagging.predictions import Predictions
from zengo.tasks.tagging.predictor import Predictor

#: Phonemes, and their probability.
Pronunciation = tuple[list[str], float]
#: How many lattice states are held at a time: those of a few hundred usual words.
_STATES_AT_ONCE = 1 << 18


def batches_to_rank(words: list[str], k: int) -> Iterator[list[str]]:
    """Yield the words in batches whose lattices take little memory."""
    states = [_labellings_to_draw(k) * (len(word) + 1) ** 2 for word in words]
    for first, end in shard_ranges(bounds_of(states), _STATES_AT_ONCE):
        if first < end:
            yield words[first:end]


def top_pronunciations(words: list[str], predictor: Predictor, k: int) -> list[list[Pronunciation]]:
    """Return up to k pronunciations of each word, the most probable first."""
    predictions = predictor.predict(letter_table(words))
    candidates: list[LexiconEntry] = []
    word_numbers = []
    for number, labellings in enumerate(predictions.top(_labellings_to_draw(k))):
        if words[number]:
            for text in dict.fromkeys("".join(groups) for groups, _ in labellings):
                candidates.append((words[number], text.split()))
                word_numbers.append(number)

    by_word: list[list[Pronunciation]] = [[] if word else [([], 1.0)] for word in words]
    if candidates:
        probabilities = _probabilities(candidates, np.array(word_numbers), predictions).tolist()
        for number, (_, phonemes), probability in zip(
            word_numbers, candidates, probabilities, strict=True
        ):
            by_word[number].append((phonemes, probability))
    return [sorted(ranked, key=_probability_of, reverse=True)[:k] for ranked in by_word]


def _labellings_to_draw(k: int) -> int:
    """Return how many labellings to draw for k pronunciations, since several can give the same."""
    return 3 * k + 2


def _probability_of(pronunciation: Pronunciation) -> float:
    _, probability = pronunciation
    return probability


def _probabilities(
    candidates: list[LexiconEntry], word_numbers: Array, predictions: Predictions
) -> Array:
    """Return the probability of each candidate, which is for that word of the predictions."""
    groups = predictions.label_encoder.labels
    arcs = AlignmentArcs.of(candidates, longest_group=max(group.count(" ") for group in groups))

    # An arc has the tagger's score for giving its letter its group, if that group is a label.
    batch, bounds = predictions.batch, predictions.bounds
    tokens = joined_ranges(bounds[word_numbers], np.diff(bounds)[word_numbers])[arcs.letters]
    labels = Vocabulary(Strings.of(groups)).find(arcs.groups)
    scores = np.where(labels == ABSENT, -np.inf, batch.scores[tokens, labels])
    labels = np.maximum(labels, 0)

    # The transitions between labels are the lattice's connections between arcs.
    lattices = Lattice(
        arcs.source, arcs.target, scores, labels, labels, batch.edge_scores, arcs.lengths, n_jobs=1
    )
    log_probabilities = lattices.log_partition() - batch.log_partitions[word_numbers]
    return np.asarray(np.exp(np.minimum(log_probabilities, 0)))
