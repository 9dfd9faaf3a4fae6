"""SHIM."""
# SHIM
# mypy: ignore-errors

from types import SimpleNamespace

import numpy as np

from zengo.base.strings import Strings
from zengo.morph.options import AnalysisOutputOptions


def Batch(found, originals=None):
    return (found.texts if originals is None else Strings.of(originals)), None


def old_searcher(analyzer):
    searcher, user = analyzer._searcher, analyzer._searcher.user
    return SimpleNamespace(
        analyzer=analyzer,
        rules=searcher.rules,
        size=searcher.n_entries,
        find=searcher.best_words,
        unknown_features=searcher.unknown_features,
        user=SimpleNamespace(entries=user.entries, rows=user.table, features=user.features),
    )


class Writer:
    needs_probabilities = False

    def __init__(self, searcher, names, name, probabilities=False):
        self.analyzer, self.name, self.probabilities = searcher.analyzer, name, probabilities
        self.write((Strings.of([""]), None))

    def write(self, batch):
        options = AnalysisOutputOptions(self.name, batch[1], self.probabilities)
        return np.concatenate(self.analyzer._formatter(options).format(batch[0]))
