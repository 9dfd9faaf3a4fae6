"""Which (attribute, label) pairs and which transitions get a weight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, followers
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.crf.feature_matrix import FeatureMatrix

_CHOICE_BITS = 15  # A sighting is its count, above the number of its set of labels.
MOST_CHOICES = 2**_CHOICE_BITS
MOST_WEIGHTS = 2**31 - 1


class Support(NamedTuple):
    """The weight vector: attribute a owns `bounds[a]:bounds[a + 1]`, then come the transitions."""

    bounds: Array
    labels: Array  # By state weight.
    transitions: Array  # (K, K): whether the transition has a weight.
    counts: Array  # By weight: how often the training labels switch it on.


class FeatureSelection(NamedTuple):
    min_freq: float = 0  # A pair needs this many sightings with a value other than 0.
    all_states_from: float = math.inf  # An attribute with this many gets every label.
    all_transitions: bool = False
    any_transitions: bool = True


class FeatureCounts(NamedTuple):
    """Attribute a was seen `totals[a]` times with a value other than 0, at most `largest[a]` in
    size; and with each of `labels[bounds[a]:bounds[a + 1]]`, `counts` times so."""

    bounds: Array
    labels: Array
    counts: Array
    totals: Array
    largest: Array
    bigrams: Array

    @classmethod
    def of(
        cls, features: FeatureMatrix, attributes: int, gold: Array, choices: Array
    ) -> "FeatureCounts":
        """`gold` numbers the rows of `choices`, each marking the labels that a token may have."""
        if len(choices) > MOST_CHOICES:
            raise InputError(
                f"there are {len(choices):,} sets of labels; the limit is {MOST_CHOICES:,}"
            )
        counts, largest = np.zeros(attributes, np.int64), np.ones(attributes, np.float32)
        np.add.at(counts, features.attributes, 1)
        seen, totals = bounds_of(counts), np.zeros(attributes, np.int64)
        sightings = np.empty(seen[-1], np.uint16)
        _sort_sightings(features, gold, seen[:-1].copy(), sightings, totals, largest)
        later, bigrams = followers(features.bounds), np.zeros((len(choices),) * 2, np.float32)
        np.add.at(bigrams, (gold[later - 1], gold[later]), np.float32(1))
        if not np.array_equal(choices, np.eye(labels := choices.shape[1], dtype=bool)):
            bigrams = choices.T @ bigrams @ choices
        # A set sights each of its labels, but a token that may have any label sights none.
        telling = choices & ~(choices.all(axis=1, keepdims=True) & (labels > 1))
        return cls(
            *_tallied(seen, sightings, telling, totals, FeatureSelection()),
            totals,
            largest,
            bigrams,
        )

    @classmethod
    def merged(
        cls,
        parts: Sequence[tuple[Array, "FeatureCounts"]],
        attributes: int,
        selection: FeatureSelection,
    ) -> "FeatureCounts":
        """Of parts that each come with their attributes' numbers among all."""
        sizes, totals = np.zeros((2, attributes), np.int64)
        largest = np.ones(attributes, np.float32)
        for ids, part in parts:
            sizes[ids] += np.diff(part.bounds)
            totals[ids] += part.totals
            largest[ids] = np.maximum(largest[ids], part.largest)
        seen, bigrams = bounds_of(sizes), np.sum([part.bigrams for _, part in parts], axis=0)
        sightings, cursors = np.empty(seen[-1], np.int64), seen[:-1].copy()
        for ids, part in parts:
            _sort_tallies(ids, part.bounds, part.labels, part.counts, cursors, sightings)
        tallies = _tallied(seen, sightings, np.eye(len(bigrams), dtype=bool), totals, selection)
        return cls(*tallies, totals, largest, bigrams)

    def support(self, allowed: Array, selection: FeatureSelection) -> Support:
        """`allowed` is (K, K): the transitions that are not forbidden."""
        transitions = (self.bigrams >= max(selection.min_freq, 1)) | selection.all_transitions
        transitions &= allowed & selection.any_transitions
        counts = np.concatenate([self.counts, self.bigrams[transitions]], dtype=np.float32)
        return Support(self.bounds, self.labels, transitions, counts)


def _tallied(
    seen: Array, sightings: Array, choices: Array, totals: Array, selection: FeatureSelection
) -> tuple[Array, Array, Array]:
    labels, every = choices.shape[1], totals >= selection.all_states_from
    most = np.minimum(np.diff(seen) * choices.sum(axis=1).max(), labels)
    if (room := int(np.where(every, labels, most).sum())) > MOST_WEIGHTS:
        raise MemoryError(f"the model could need {room:,} weights; the limit is {MOST_WEIGHTS:,}")
    members = bounds_of(choices.sum(axis=1)), np.ascontiguousarray(np.nonzero(choices)[1])
    chosen = np.zeros(len(seen), np.int64), np.empty(room, np.int16), np.empty(room, np.float32)
    _choose(
        seen,
        sightings,
        *members,
        float(selection.min_freq),
        every,
        np.empty(labels, np.int64),
        *chosen,
    )
    return chosen[0], chosen[1][: chosen[0][-1]].copy(), chosen[2][: chosen[0][-1]].copy()


@kernel
def _sort_sightings(
    features: FeatureMatrix,
    gold: Array,
    cursors: Array,
    sightings: Array,
    totals: Array,
    largest: Array,
) -> None:
    """Counting sort by attribute."""
    for t in range(len(gold)):
        for entry in range(features.items[t], features.items[t + 1]):
            attribute = features.attributes[entry]
            value = features.values[entry] if len(features.values) else 1.0
            sightings[cursors[attribute]] = (value != 0) << _CHOICE_BITS | gold[t]
            cursors[attribute] += 1
            totals[attribute] += value != 0
            largest[attribute] = max(largest[attribute], abs(value))


@kernel
def _sort_tallies(
    ids: Array, bounds: Array, labels: Array, counts: Array, cursors: Array, sightings: Array
) -> None:
    for own, attribute in enumerate(ids):
        for i in range(bounds[own], bounds[own + 1]):
            sightings[cursors[attribute]] = int(counts[i]) << _CHOICE_BITS | labels[i]
            cursors[attribute] += 1


@kernel
def _choose(
    seen: Array,
    sightings: Array,
    owned: Array,
    members: Array,
    min_freq: float,
    every: Array,
    tally: Array,
    bounds: Array,
    labels: Array,
    counts: Array,
) -> None:
    size, tally[:] = 0, -1
    for attribute in range(len(seen) - 1):
        lowest, highest = (0, len(tally) - 1) if every[attribute] else (len(tally), -1)
        for sighting in sightings[seen[attribute] : seen[attribute + 1]]:
            choice = sighting & MOST_CHOICES - 1
            for label in members[owned[choice] : owned[choice + 1]]:
                tally[label] = max(tally[label], 0) + (sighting >> _CHOICE_BITS)
                lowest, highest = min(lowest, label), max(highest, label)
        for label in range(lowest, highest + 1):
            if tally[label] >= max(min_freq, 0) or every[attribute]:
                labels[size], counts[size] = label, max(tally[label], 0)
                size += 1
            tally[label] = -1
        bounds[attribute + 1] = size
