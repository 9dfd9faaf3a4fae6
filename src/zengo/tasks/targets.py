"""Training labels, checked and numbered."""

from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import check_label_count
from zengo.corpus.table import Table
from zengo.engine.chain import Chain
from zengo.spans.coding import Coding, learn_coding
from zengo.tasks.labeller import annotation_of, require_possible
from zengo.tasks.options import LabelOptions


class Targets(NamedTuple):
    """Token t may have the model labels that row `gold[t]` of the choices marks."""

    coding: Coding
    choices: Array
    gold: Array
    summary: dict[str, Any]

    @classmethod
    def of(cls, table: Table, options: LabelOptions, whole_sequence: bool = False) -> Self:
        if not table.tokens:
            raise InputError("there is nothing to train on: the data has no tokens")
        annotation = annotation_of(table.targets(whole_sequence), options.unlabelled)
        check_label_count(len(annotation.labels))
        scheme = annotation.scheme("none" if whole_sequence else options.scheme)
        coding, choices, gold = learn_coding(annotation, scheme)
        check_label_count(len(coding.labels))
        summary = {"sentences": len(table.bounds) - 1, "tokens": table.tokens}
        if scheme is not None:
            summary["ill_formed_spans"] = annotation.ill_formed(scheme)
        targets = cls(coding, choices, gold.astype(np.int32), summary)
        if targets.partial and scheme is not None:
            transitions, *ends = coding.constraints()
            allowed = np.where(choices, 0, -np.inf)[gold]
            require_possible(Chain(allowed, transitions, np.diff(table.bounds), *ends), table.place)
        return targets

    @property
    def partial(self) -> bool:
        return bool((self.choices.sum(axis=1) > 1).any())
