"""Which (attribute, label) pairs and which transitions get a weight."""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, followers
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.crf.features import Features

MOST_CHOICES = 2**15
MOST_WEIGHTS = 2**31 - 1


class Support(NamedTuple):
    """The weight vector: attribute a owns `bounds[a]:bounds[a + 1]`, then come the transitions."""

    bounds: Array
    labels: Array  # By state weight.
    transitions: Array  # (K, K): whether the transition has a weight.
    counts: Array  # By weight: how often the training labels switch it on.


class Selection(NamedTuple):
    min_freq: float = 0  # A pair needs this many sightings with a value other than 0.
    all_states_from: float = math.inf  # An attribute with this many gets every label.
    all_transitions: bool = False


def find_support(
    batches: list[Features],
    golds: list[Array],
    choices: Array,
    attributes: int,
    allowed: Array,
    selection: Selection,
) -> Support:
    """Golds number the rows of `choices`, each of which marks the labels that a token may have.

    `allowed` is (K, K): the transitions that are not forbidden.
    """
    if len(choices) > MOST_CHOICES:
        raise InputError(
            f"there are {len(choices):,} different sets of labels; the limit is {MOST_CHOICES:,}"
        )
    labels, (min_freq, all_states_from, all_transitions) = len(allowed), selection
    counts = np.zeros(attributes, np.int64)
    for batch in batches:
        np.add.at(counts, batch.attributes, 1)
    seen = bounds_of(counts)
    sightings, cursors = np.empty(seen[-1], np.uint16), seen[:-1].copy()
    bigrams = np.zeros((len(choices), len(choices)), np.float32)
    for batch, gold in zip(batches, golds, strict=True):
        _sort_sightings(batch, gold, cursors, sightings)
        later = followers(batch.bounds)
        np.add.at(bigrams, (gold[later - 1], gold[later]), np.float32(1))
    single = np.array_equal(choices, np.eye(labels, dtype=bool))
    bigrams = bigrams if single else choices.T @ bigrams @ choices

    # A set sights each of its labels, but a token that may have any label sights none.
    telling = choices & ~(choices.all(axis=1, keepdims=True) & (labels > 1))
    members = bounds_of(telling.sum(axis=1)), np.ascontiguousarray(np.nonzero(telling)[1])
    most = np.minimum(counts * telling.sum(axis=1).max(), labels)
    room = int(np.where(counts >= all_states_from, labels, most).sum())
    if room > MOST_WEIGHTS:
        raise MemoryError(f"the model could need {room:,} weights; the limit is {MOST_WEIGHTS:,}")
    bounds, chosen = np.zeros(attributes + 1, np.int64), np.empty((2, room), np.int32)
    tally = np.empty(labels, np.int64)
    _choose(
        seen, sightings, *members, float(min_freq), float(all_states_from), tally, bounds, chosen
    )
    transitions = ((bigrams >= max(min_freq, 1)) | all_transitions) & allowed
    counts = np.concatenate([chosen[1, : bounds[-1]], bigrams[transitions]], dtype=np.float32)
    return Support(bounds, chosen[0, : bounds[-1]].astype(np.int16), transitions, counts)


@kernel
def _sort_sightings(features: Features, gold: Array, cursors: Array, sightings: Array) -> None:
    """Counting sort by attribute. A sighting is twice the choice, plus 1 if its value is not 0."""
    for t in range(len(gold)):
        for entry in range(features.items[t], features.items[t + 1]):
            attribute = features.attributes[entry]
            counted = len(features.values) == 0 or features.values[entry] != 0
            sightings[cursors[attribute]] = 2 * gold[t] + counted
            cursors[attribute] += 1


@kernel
def _choose(
    seen: Array,
    sightings: Array,
    owned: Array,
    members: Array,
    min_freq: float,
    all_states_from: float,
    tally: Array,
    bounds: Array,
    chosen: Array,
) -> None:
    size = 0
    for attribute in range(len(seen) - 1):
        tally[:] = -1
        total = 0
        for sighting in sightings[seen[attribute] : seen[attribute + 1]]:
            for label in members[owned[sighting >> 1] : owned[(sighting >> 1) + 1]]:
                tally[label] = max(tally[label], 0) + (sighting & 1)
            total += sighting & 1
        for label in range(len(tally)):
            if tally[label] >= max(min_freq, 0) or total >= all_states_from:
                chosen[0, size], chosen[1, size] = label, max(tally[label], 0)
                size += 1
        bounds[attribute + 1] = size
