"""Checking a tagger's rules against its training data, before any time is spent on training."""

import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import bounds_of
from zengo.base.errors import InputError
from zengo.corpus.loading.sharding import over_tables
from zengo.corpus.table import Table
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.data.targets import AllowedLabels, LabelInventory
from zengo.tasks.tagging.fit_job import FitJob
from zengo.tasks.tagging.rules.compiled import Rules

_MOST_RULES_LISTED = 8


class _Breaches(NamedTuple):
    """The sentences of a table that break rules."""

    n_sentences: int
    #: By the name of a rule: how many sentences break it, and where the first is.
    counts: Counter[str]
    first_places: dict[str, str]


def check_training_data(job: FitJob[Any]) -> dict[str, Any]:
    """Refuse rules that cannot apply, and warn of sentences that break them.

    Return what the tagger's summary says of those. Partly labelled sentences are not judged.
    """
    corpus, options = job.data.table, job.options
    if not job.data.plan.is_flat:
        raise InputError("rules need spans that do not overlap, and some in this data do")
    label_encoder = LabelInventory.of_corpus(corpus, options).label_encoder
    rules = Rules(options, label_encoder)
    by_table = list(over_tables(corpus, _breaches, rules, label_encoder, options.unlabelled))

    counts = sum((each.counts for each in by_table), Counter[str]())
    n_sentences = sum(each.n_sentences for each in by_table)
    if n_sentences:
        places = {name: at for each in by_table[::-1] for name, at in each.first_places.items()}
        listed = "; ".join(
            f"{name} ({count:,}, first at {places[name]})"
            for name, count in counts.most_common(_MOST_RULES_LISTED)
        )
        n_others = len(counts) - _MOST_RULES_LISTED
        others = f"; and {n_others} more rule(s)" if n_others > 0 else ""
        warnings.warn(
            f"{n_sentences:,} training sentence(s) break a rule, so they are learnt from but could "
            f"never be predicted: {listed}{others}",
            stacklevel=2,
        )
    return {"sentences_breaking_rules": n_sentences}


def _breaches(
    table: Table, rules: Rules, label_encoder: LabelEncoder, unlabelled: str | None
) -> _Breaches:
    if not table.tokens:
        return _Breaches(0, Counter(), {})
    label_sets, set_ids = AllowedLabels.of(table, label_encoder, unlabelled)
    is_broken = rules.rule_set.broken_by(label_sets.argmax(axis=1)[set_ids], table.bounds)
    is_known = (label_sets.sum(axis=1) == 1)[set_ids]
    lengths = np.diff(table.bounds)
    is_judged = (np.diff(bounds_of(is_known)[table.bounds]) == lengths) & (lengths > 0)
    is_broken &= is_judged[:, None]

    counts = Counter[str]()
    first_places = {}
    for name, sentences in zip(rules.names, is_broken.T, strict=True):
        if sentences.any():
            counts[name] = int(sentences.sum())
            first_places[name] = table.place(int(table.bounds[sentences.argmax()]))
    return _Breaches(int(is_broken.any(axis=1).sum()), counts, first_places)
