"""Training labels, checked and numbered shard by shard."""

from collections import Counter
from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import check_label_count
from zengo.base.shards import Workers
from zengo.corpus.table import Table
from zengo.engine import Chain
from zengo.spans.label_encoder import LabelEncoder, coding_for, every_label
from zengo.spans.scheme import Evidence
from zengo.tasks.tagging.labeller import annotation_of, require_possible
from zengo.tasks.tagging.options import LabelOptions


class Targets(NamedTuple):
    """Token t may have the model labels that row `gold[t]` of the choices marks."""

    choices: Array
    gold: Array

    @classmethod
    def of(cls, table: Table, coding: LabelEncoder, unlabelled: str | None) -> Self:
        choices, gold = annotation_of(table, unlabelled).allowed(coding.labels, coding.scheme)
        targets = cls(choices, gold.astype(np.int32))
        if targets.partial and coding.scheme is not None:
            transitions, *ends = coding.constraints()
            allowed = np.where(choices, 0, -np.inf)[gold]
            require_possible(
                Chain(allowed, transitions, np.diff(table.bounds), *ends, n_jobs=1), table.place
            )
        return targets

    @property
    def partial(self) -> bool:
        return bool((self.choices.sum(axis=1) > 1).any())


class Survey(NamedTuple):
    """What all the shards' labels come to."""

    coding: LabelEncoder
    columns: int
    partial: bool
    summary: dict[str, Any]

    @classmethod
    def of(
        cls, tables: list[Any], options: LabelOptions, workers: Workers, plain: bool = False
    ) -> Self:
        """`tables` are what `workers.keep` gave."""
        evidence, sizes, partial, columns = Evidence.none(), Counter[str](), False, 0
        for own, size, some_partial, width in workers.over(
            _looked_over, tables, options.unlabelled
        ):
            evidence = evidence.plus(own)
            partial = partial or some_partial
            columns = columns or width
            sizes.update(size)
        if not sizes["tokens"]:
            raise InputError("there is nothing to train on: the data has no tokens")
        if not (labels := list(evidence.counts)):
            raise InputError("there is nothing to train on: no token has a label")
        check_label_count(len(labels))
        scheme, needed = evidence.scheme("none" if plain else options.scheme), None
        if scheme is not None:
            sizes["ill_formed_spans"] = evidence.faults.get(scheme, 0)
            shared = every_label(labels, scheme), scheme, options.unlabelled
            needed = np.any([*workers.over(_needed, tables, *shared)], axis=0)
        coding = coding_for(labels, scheme, needed)
        check_label_count(len(coding.labels))
        return cls(coding, columns, partial, dict(sizes))


def _looked_over(
    table: Table, unlabelled: str | None
) -> tuple[Evidence, dict[str, int], bool, int]:
    sizes = {"sentences": len(table.bounds) - 1, "tokens": table.tokens}
    if not table.tokens:
        return Evidence.none(), sizes, False, 0
    annotation = annotation_of(table, unlabelled)
    return (
        annotation.evidence(),
        sizes,
        any(len(x) != 1 for x in annotation.entries),
        len(table.columns),
    )


def _needed(table: Table, names: list[str], scheme: str, unlabelled: str | None) -> Array:
    return np.asarray(annotation_of(table, unlabelled).allowed(names, scheme)[0].any(axis=0))
