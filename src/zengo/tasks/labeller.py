"""A fitted tagger's work on one table of sentences."""

from dataclasses import dataclass

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.table import Table
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Model
from zengo.crf.templates import Templates
from zengo.spans.coding import Coding
from zengo.spans.metrics import Report, score


@dataclass(frozen=True)
class Labeller:
    templates: Templates
    lexicon: Lexicon
    model: Model
    coding: Coding

    def scores(self, table: Table) -> Array:
        table.require_width(self.templates.columns, "the model reads")
        # A table with no tokens cannot tell how many columns it has.
        columns = table.columns if table.tokens else table.columns[:1] * self.templates.columns
        features = self.templates.features(
            columns, table.bounds, self.lexicon.view, self.model.attributes.find
        )
        return self.model.scores(features)

    def label(self, table: Table) -> Array:
        """Each token's number among the coding's names."""
        return self.coding.write(self.model.decode(self.scores(table), table.bounds), table.bounds)

    def confidences(self, table: Table) -> Array:
        scores = self.scores(table)
        steps = self.model.decode(scores, table.bounds)
        return np.asarray(self.model.marginals(scores, table.bounds)[np.arange(len(steps)), steps])


def score_table(
    table: Table, coding: Coding, predicted: Array, strict: bool = False, scheme: str = "auto"
) -> Report:
    """Score numbers among the coding's names against the table's labels."""
    assert table.labels is not None
    if not table.tokens:
        raise InputError("there is nothing to score: the data has no tokens")
    labels = Vocabulary(Strings.of(coding.names))
    gold = labels.add(table.labels)
    if gold.min() >= len(coding.names):
        found, known = table.labels.text(0), ", ".join(coding.names[:3])
        raise InputError(
            f"{table.place(0)}: the labels, such as {found!r}, are none of the model's "
            f"({known}, ...); is this the right column?"
        )
    if scheme == "auto":
        scheme = coding.scheme or "none"
    names = labels.strings.tolist()
    return score(names, gold, predicted, table.bounds, table.place, strict, scheme)
