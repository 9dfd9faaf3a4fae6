"""What the tests of `zengo.CRF` and of the python-crfsuite adapter share."""

import itertools
from collections import Counter

from numpy.testing import assert_allclose

#: With these parameters L-BFGS goes on to the optimum, so that two libraries can be compared there.
TO_CONVERGENCE = {"epsilon": 1e-9, "delta": 1e-12}


def weights_of(crf):
    """Return an estimator's weights in one dict. No attribute may have the name of a label."""
    return crf.state_features_ | crf.transition_features_


def assert_same_weights(ours, theirs, atol):
    """Compare two estimators' weights, of which any that is missing counts as 0."""
    for name in ("state_features_", "transition_features_"):
        our_weights = getattr(ours, name)
        their_weights = getattr(theirs, name)
        features = list(our_weights | their_weights)
        assert_allclose(
            [our_weights.get(feature, 0) for feature in features],
            [their_weights.get(feature, 0) for feature in features],
            atol=atol,
        )


def feature_counts(tokens, path):
    """Count a path's state features and transitions. Each token is a list of attributes."""
    counts = Counter(itertools.pairwise(path))
    for attributes, label in zip(tokens, path, strict=True):
        counts.update((attribute, label) for attribute in attributes)
    return counts


def path_scores(weights, tokens, labels):
    """Return the score of every path through the tokens, by enumeration."""
    scores = {}
    for path in itertools.product(labels, repeat=len(tokens)):
        counts = feature_counts(tokens, path)
        scores[path] = sum(weights.get(feature, 0) * count for feature, count in counts.items())
    return scores


def opened_tagger(library, path):
    """Return the `Tagger` of python-crfsuite or of the adapter, with a model file open."""
    tagger = library.Tagger()
    tagger.open(str(path))
    return tagger
