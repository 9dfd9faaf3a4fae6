"""Label sequences to score."""

import random

from tests.support.synthetic import entity_corpus


def gold_and_predicted(scheme="iob2"):
    """Return well-formed labels, and a copy in which a fifth of them are drawn at random."""
    _, gold = entity_corpus(60, scheme)
    rng = random.Random(0)
    labels = sorted({label for sentence in gold for label in sentence})
    predicted = [
        [rng.choice(labels) if rng.random() < 0.2 else label for label in sentence]
        for sentence in gold
    ]
    return gold, predicted


def random_labels(rng, labels, lengths):
    """Return sequences of these lengths, with labels that are drawn independently."""
    return [rng.choices(labels, k=length) for length in lengths]
