"""`Messages`: what each token hears from the other tokens of its word, as features with weights.

The weights are shared by all the types of span, so that a little held-out data can set them. A
token weighs each feature in two ways: for being a whole span, and for being part of a longer one.
A surname by itself thus learns more from the full name than the full name does from it.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, locate_all, segment_ids
from zengo.base.strings import Strings
from zengo.corpus.table import Table
from zengo.engine import Transitions
from zengo.spans.labels import MISSING_LABEL, SpanLabels
from zengo.spans.scheme import SINGLE
from zengo.tasks.tagging.skip_chains.windows import window_bounds

#: For each feature, its weights before any data is seen: for a whole span, and for a part of one.
#: They are the mean of those fitted on the dev data of WikiGold, BC5CDR and CoNLL-2002 Spanish. The
#: first features have a value for each type, and the rest one for all. Files keep this order.
_BY_TYPE = {
    "others in longer spans of this type": (0.6, 0.3),
    "others that are whole spans of this type": (0.3, 0.5),
    "others' log odds of this type": (0.4, 0.0),
    "own log odds of this type": (-0.6, -0.1),
    "abbreviates a span of this type": (1.4, -0.1),
}
_SHARED = {
    "others in longer spans": (-0.5, 0.1),
    "others that are whole spans": (0.4, 0.0),
    "others in no span": (-0.2, -0.2),
    "others' log odds of any span": (0.5, 0.0),
    "own log odds of any span": (-0.5, -0.1),
    "has others": (-0.1, 0.1),
    "abbreviates a span": (0.7, -0.1),
    "abbreviates what is no span": (-0.5, -0.1),
}
DEFAULT_WEIGHTS = _BY_TYPE | _SHARED

#: A word gets messages only if one of its tokens is at least so likely to be in a span.
_LEAST_PROBABILITY = 0.05
#: This is added to probabilities, so that no one token's log odds outweigh all the others'.
_SMOOTHING = 1e-3
#: An expected count x becomes log(1 + this · x), since a second mention says less than the first.
_COUNT_SCALE = 3
_OPENING_BRACKETS = frozenset("(（")
_ABBREVIATION_ENDS = frozenset(")）,;")


class Messages(NamedTuple):
    """The features of the tokens that hear anything."""

    tokens: Array
    by_type: Array  # By feature, token and type.
    shared: Array  # By feature and token.
    #: By label: for each type as a whole span, and then as a part of one, whether it is that.
    roles: Array

    @classmethod
    def of(cls, table: Table, scores: Array, transitions: Transitions, labels: SpanLabels) -> Self:
        """Solve a table's sentences by themselves, and return the messages that they send."""
        marginals = transitions.forward_backward(scores, table.bounds).marginals
        distinct, word_ids = table.columns[0].distinct()
        outside = marginals[:, labels.outside]
        abbreviations = _abbreviations(distinct, word_ids, table.bounds)
        is_notable = outside < 1 - _LEAST_PROBABILITY
        is_notable[abbreviations] = True
        mentions = _Mentions.of(table, word_ids, is_notable, abbreviations)
        tokens = mentions.tokens

        roles = _roles(labels)
        as_whole, as_part = np.split(marginals[tokens] @ roles, 2, axis=1)
        log_odds = np.log((as_whole + as_part + _SMOOTHING) / (outside[tokens, None] + _SMOOTHING))
        of_any_type = log_odds.mean(axis=1, keepdims=True)
        of_each_type = log_odds - of_any_type
        # Together, these two move a token's log odds towards the mean of its word's.
        share = 1 / mentions.totals(np.ones((len(tokens), 1)))
        own_share = 1 - share

        # An abbreviation stands for whatever ends just before its bracket.
        is_definition = np.isin(tokens, abbreviations)
        defined = np.zeros(as_whole.shape)
        defined[is_definition] = sum(np.split(marginals[tokens[is_definition] - 2] @ roles, 2, 1))
        n_definitions = mentions.totals(is_definition[:, None])
        stands_for = mentions.totals(defined) / np.maximum(n_definitions, 1)
        stands_for_span = stands_for.sum(axis=1, keepdims=True)

        others_as_part, others_as_whole = mentions.others(as_part), mentions.others(as_whole)
        features = {
            "others in longer spans of this type": _damped(others_as_part),
            "others that are whole spans of this type": _damped(others_as_whole),
            "others' log odds of this type": share * mentions.others(of_each_type),
            "own log odds of this type": own_share * of_each_type,
            "abbreviates a span of this type": stands_for,
            "others in longer spans": _damped(others_as_part.sum(axis=1, keepdims=True)),
            "others that are whole spans": _damped(others_as_whole.sum(axis=1, keepdims=True)),
            "others in no span": _damped(mentions.others(outside[tokens, None])),
            "others' log odds of any span": share * mentions.others(of_any_type),
            "own log odds of any span": own_share * of_any_type,
            "has others": own_share,
            "abbreviates a span": stands_for_span,
            "abbreviates what is no span": (n_definitions > 0) - stands_for_span,
        }
        by_type = [features[name] for name in _BY_TYPE]
        shared = [features[name] for name in _SHARED]
        return cls(tokens, np.array(by_type), np.array(shared)[..., 0], roles)

    def add_to(self, scores: Array, weights: Array) -> None:
        """Add the weighted features to the scores. The weights are shaped like the defaults."""
        typed_weights, shared_weights = np.split(weights, [len(_BY_TYPE)])
        by_role = np.einsum("ftc,fr->trc", self.by_type, typed_weights)
        by_role += np.einsum("ft,fr->tr", self.shared, shared_weights)[..., None]
        n_labels, n_roles = self.roles.shape
        scores[self.tokens, :n_labels] += by_role.reshape(-1, n_roles) @ self.roles.T

    def weight_gradient(self, by_score: Array) -> Array:
        """Return a gradient by the weights, given one by the scores of the tokens that hear."""
        by_role = (by_score @ self.roles).reshape(len(by_score), 2, self.by_type.shape[2])
        typed = np.einsum("ftc,trc->fr", self.by_type, by_role)
        return np.concatenate([typed, np.einsum("ft,trc->fr", self.shared, by_role)])


class _Mentions(NamedTuple):
    """Some tokens, in groups that have one word and lie in one window."""

    tokens: Array  # By group.
    first_members: Array
    sizes: Array

    @classmethod
    def of(cls, table: Table, word_ids: Array, is_notable: Array, abbreviations: Array) -> Self:
        """Return the groups that have a notable token, and several tokens or an abbreviation.

        A window of one sentence has none, so that it gets the same answer as in a call by itself.
        """
        windows = window_bounds(table)
        window_ids = segment_ids(table.bounds[windows])
        is_notable_word = np.zeros(word_ids.max(initial=0) + 1, bool)
        is_notable_word[word_ids[is_notable]] = True
        tokens = np.flatnonzero(is_notable_word[word_ids] & (np.diff(windows) > 1)[window_ids])
        keys = window_ids[tokens] * len(is_notable_word) + word_ids[tokens]
        order = np.argsort(keys, kind="stable")
        groups = cls._of_sorted(tokens[order], keys[order])

        n_notable = groups.totals(is_notable[groups.tokens])
        has_news = (groups.totals(np.ones(len(tokens))) > 1) | np.isin(groups.tokens, abbreviations)
        is_kept = (n_notable > 0) & has_news
        return cls._of_sorted(groups.tokens[is_kept], keys[order][is_kept])

    @classmethod
    def _of_sorted(cls, tokens: Array, keys: Array) -> Self:
        first_members = np.flatnonzero(np.diff(keys, prepend=-1))
        return cls(tokens, first_members, np.diff(first_members, append=len(keys)))

    def totals(self, values: Array) -> Array:
        """Return, for each token, the sum of the values of its group."""
        return np.repeat(np.add.reduceat(values, self.first_members, dtype=float), self.sizes, 0)

    def others(self, values: Array) -> Array:
        """Return, for each token, the sum of the values of the rest of its group."""
        return np.asarray(self.totals(values) - values)


def _damped(counts: Array) -> Array:
    return np.asarray(np.log1p(_COUNT_SCALE * counts))


def _roles(labels: SpanLabels) -> Array:
    """Return the field `roles` of `Messages`."""
    n_types = len(labels.types)
    roles = np.zeros((len(labels.labels), 2 * n_types))
    type_ids, places = np.nonzero(labels.role_labels != MISSING_LABEL)
    roles[labels.role_labels[type_ids, places], type_ids + n_types * (places != SINGLE)] = 1
    return roles


def _abbreviations(distinct: Strings, word_ids: Array, bounds: Array) -> Array:
    """Return the tokens that have a capital and stand alone in brackets, as in "Party ( PP )"."""
    is_short = distinct.ends - distinct.starts <= len("（".encode())
    short_ids = np.flatnonzero(is_short)
    short_words = distinct.take(short_ids).tolist()
    opens, ends = np.zeros((2, distinct.size), bool)
    opens[short_ids] = [word in _OPENING_BRACKETS for word in short_words]
    ends[short_ids] = [word in _ABBREVIATION_ENDS for word in short_words]

    tokens = np.flatnonzero(opens[word_ids[1:-2]] & ends[word_ids[3:]]) + 2
    tokens = tokens[locate_all(bounds, tokens - 2) == locate_all(bounds, tokens + 1)]
    words = distinct.take(word_ids[tokens]).tolist()
    has_capital = np.array([word != word.lower() for word in words], bool)
    return np.asarray(tokens[has_capital])
