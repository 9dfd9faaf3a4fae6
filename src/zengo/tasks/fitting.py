"""Training a tagger, and choosing its settings on dev data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.base.strings import Vocabulary
from zengo.corpus.table import Table
from zengo.crf.features import Features
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Links
from zengo.crf.support import Selection, check_label_count
from zengo.crf.templates import Templates, default_templates
from zengo.crf.training import Labelling, Trainer
from zengo.crf.views import View
from zengo.optim.lbfgs import Iteration, Settings
from zengo.spans.coding import Coding, encode
from zengo.spans.metrics import headline
from zengo.spans.scheme import Tags, choose_scheme
from zengo.tasks.labeller import Labeller, score_table

#: (c1, c2): the default, then the others to try on dev data.
PENALTIES = ((0.02, 0.5), (0.02, 2.0), (0.3, 0.3), (0.02, 0.1), (0.1, 0.02))
SETTINGS = Settings(max_iterations=150, delta=1e-3)
SELECTION = Selection(all_states_from=100, all_transitions=True)

#: Takes the stage, the number of stages, a description, the iteration and the iteration limit.
Reporter = Callable[[int, int, str, int, int], None]


def fit_labeller(
    table: Table,
    dev: Table | None,
    scheme: str,
    options: dict[str, Any],
    workers: Workers,
    report: Reporter,
) -> tuple[Labeller, dict[str, Any]]:
    """The best of the candidate settings, and a summary. Options that are not None are fixed."""
    fixed = {name: value for name, value in options.items() if value is not None}
    grid = (replace(replace(SETTINGS, c1=c1, c2=c2), **fixed) for c1, c2 in PENALTIES)
    candidates = list(dict.fromkeys(grid))[: None if dev else 1]
    coding, gold, summary = _code_labels(table, scheme)
    templates = Templates(default_templates(len(table.columns)), len(table.columns))
    if dev is not None:  # Whatever is wrong with it shows now, not after the first fit.
        dev.require_width(templates.columns, "the training data has")
        score_table(dev, coding, np.zeros(dev.tokens, np.int64))

    class_names, classes = coding.classes()
    lexicon, entries = Lexicon.learn(table.columns[0], table.bounds, classes[gold], class_names)

    def extract(first: int, last: int, attributes: Vocabulary) -> Features:
        part = table.part(first, last)
        usual = View(lexicon.names, entries[table.bounds[first] : table.bounds[last]])
        return templates.features(part.columns, part.bounds, lambda _: usual, attributes.add)

    labelling = Labelling([*coding.labels], gold, table.bounds, np.ones(len(table.bounds) - 1))
    trainer = Trainer(extract, labelling, SELECTION, workers, Links(*coding.constraints()))
    best: tuple[float, Labeller, Settings] | None = None
    weights = None
    for stage, settings in enumerate(candidates):

        def tell(iteration: Iteration, stage: int = stage, settings: Settings = settings) -> None:
            description = f"c1={settings.c1:g} c2={settings.c2:g}"
            report(stage, len(candidates), description, iteration.num, settings.max_iterations)

        weights = trainer.fit(settings, tell, weights).weights
        labeller = Labeller(templates, lexicon, trainer.model(weights), coding)
        quality = 0.0 if dev is None else _quality(labeller, dev, workers)
        if best is None or quality > best[0]:
            best = quality, labeller, settings
    assert best is not None
    quality, labeller, settings = best
    summary |= {"c1": float(settings.c1), "c2": float(settings.c2)}
    return labeller, summary | ({} if dev is None else {"dev_score": quality})


def _code_labels(table: Table, wanted: str) -> tuple[Coding, Array, dict[str, Any]]:
    assert table.labels is not None
    if not table.tokens:
        raise InputError("there is nothing to train on: the data has no tokens")
    distinct, gold = table.labels.distinct()
    check_label_count(distinct.size)
    labels, summary = (
        distinct.tolist(),
        {"sentences": len(table.bounds) - 1, "tokens": table.tokens},
    )
    scheme = choose_scheme(wanted, labels, gold, table.bounds, table.place)
    if scheme is not None:
        tags = Tags(labels, gold, table.bounds)
        spans = tags.spans()
        summary["ill_formed_spans"] = int((~tags.well_formed(spans, scheme)).sum())
        labels, gold = encode(spans, tags.suffixes, table.tokens)
    return Coding(labels, scheme), gold, summary


def _quality(labeller: Labeller, dev: Table, workers: Workers) -> float:
    parts = [dev.part(*run) for run in cut(dev.bounds, 40_000)]
    predicted = np.concatenate(workers.map(labeller.label, parts))
    return headline(score_table(dev, labeller.coding, predicted))
