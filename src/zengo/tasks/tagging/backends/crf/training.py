"""Training a CRF tagger, and choosing its settings on dev data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.shards import Workers
from zengo.corpus.remote import RemoteTable
from zengo.corpus.table import Table
from zengo.crf.crfpp import TemplateFile, read_templates
from zengo.crf.lexicon import NO_CLASS, Lexicon, Sighted, parts_of
from zengo.crf.losses import Target
from zengo.crf.pairs import MOST_LABELS
from zengo.crf.support import Selection
from zengo.crf.templates import Templates, default_templates
from zengo.crf.training import (
    MARGIN,
    OBJECTIVES,
    Examples,
    Named,
    Reporter,
    Trainer,
    f_settings,
    shard_runs,
)
from zengo.optim.lbfgs import Settings
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.backends.crf.scoring import FeatureScoring
from zengo.tasks.tagging.corpora import kept_tables
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.labeller import Labeller
from zengo.tasks.tagging.options import Options, Progress, describe
from zengo.tasks.tagging.targets import Survey, Targets
from zengo.tasks.tagging.tuning import Dev

#: (c1, c2): the default, then the others to try on dev data.
PENALTIES = (0.02, 0.5), (0.02, 2.0), (0.3, 0.3), (0.02, 0.1), (0.1, 0.02)
SETTINGS = Settings(max_iterations=150, delta=1e-3)
SELECTION = Selection(all_states_from=100, all_transitions=True)


class _Trial(NamedTuple):
    quality: float
    labeller: Labeller
    weights: Array
    facts: dict[str, Any]


class Fitting:
    """With dev data: choose the penalties by likelihood, try the other objectives from there, and
    keep whichever model and decoding score best. Options that are given stay fixed."""

    def __init__(
        self,
        corpus: Table | RemoteTable,
        gazetteer: Gazetteer | None,
        dev: Table | None,
        options: Options,
        workers: Workers,
        progress: Callable[[Progress], None],
    ) -> None:
        self._progress, self._stage = progress, 0
        width = corpus.width
        listed = TemplateFile(default_templates(width + bool(gazetteer)), [], True)
        if options.template is not None:
            listed = read_templates(options.template, width, options.encoding)
            listed.states.extend(f"column{width + 1}[{x}]" for x in (-1, 0, 1) if gazetteer)
        # A span type's labels come to at most twice as many in the model.
        runs = shard_runs(corpus.bounds, (2 * corpus.label_count) ** (1 + bool(listed.pairs)))
        tables = kept_tables(corpus, runs, gazetteer, workers)
        self._coding, columns, in_part, self._summary = Survey.of(tables, options, workers)
        self._plan(options, in_part, dev is not None, bool(listed.pairs))
        self._templates = Templates(listed.states, columns)
        self._pairs = Templates(listed.pairs, columns) if listed.pairs else None
        if dev is not None:
            dev.require_width(columns, "the training data has")
        self._dev = (
            None
            if dev is None
            else Dev(dev, self._coding, options.unlabelled, workers, False, bool(listed.pairs))
        )

        places = [
            (table, int(corpus.bounds[first]))
            for table, (first, _) in zip(tables, runs, strict=True)
        ]
        shards = workers.keep(_labelled, places, corpus.tokens, self._coding, options.unlabelled)
        self._lexicon, held_out = Lexicon.learn(
            workers.over(_sighted, shards, self._coding), self._coding.classes()[0]
        )
        examples = workers.keep(
            _examples, shards, self._templates, self._pairs, self._lexicon, held_out
        )
        selection = SELECTION._replace(any_transitions=listed.transitions)
        self._trainer = Trainer(
            examples, [*self._coding.labels], selection, workers, self._coding.constraints()
        )

    def run(self) -> tuple[Labeller, dict[str, Any]]:
        """The chosen labeller, and a summary of how it came about."""
        trainer, trials = self._trainer, list[_Trial]()
        for settings in self._grid:
            facts = {"c1": float(settings.c1), "c2": float(settings.c2), "objective": "likelihood"}
            start = trials[-1].weights if trials else None
            result = trainer.fit(settings, self._reporter(facts, settings), start)
            trials.append(self._trial(result.weights, facts))
        base, settings = max(zip(trials, self._grid, strict=True), key=lambda pair: pair[0].quality)

        trials = [base] if "likelihood" in self._objectives else []
        if "softmax-margin" in self._objectives:
            facts = base.facts | {"objective": "softmax-margin", "margin": MARGIN}
            result = trainer.fit(settings, self._reporter(facts, settings), base.weights, MARGIN)
            trials.append(self._trial(result.weights, facts))
        if "f1" in self._objectives:
            facts, settings = base.facts | {"objective": "f1"}, f_settings(settings)
            report = self._reporter(facts, settings)
            result = trainer.fit_for_f(settings, report, base.weights, self._coding.spans)
            trials.append(self._trial(result.weights, facts))
        best = max(map(self._decoded, trials), key=lambda trial: trial.quality)
        return best.labeller, self._summary | best.facts | {"threshold": best.labeller.threshold}

    def _plan(self, options: Options, in_part: bool, has_dev: bool, positional: bool) -> None:
        given = {name: getattr(options, name) for name in ("c1", "c2", "max_iterations")}
        fixed = {name: value for name, value in given.items() if value is not None}
        grid = (replace(replace(SETTINGS, c1=c1, c2=c2), **fixed) for c1, c2 in PENALTIES)
        tried = slice(0, None if has_dev else 1)
        self._grid = list(dict.fromkeys(grid))[tried]

        self._objectives = [checked_choice("objective", options.objective, "auto", *OBJECTIVES)]
        if options.objective == "f1" and in_part:
            raise InputError("the f1 objective needs complete labels")
        if options.objective == "auto":
            suits_f = self._coding.scheme and not in_part
            self._objectives = [name for name in list(OBJECTIVES)[tried] if suits_f or name != "f1"]
        if positional:
            if (
                in_part
                or options.objective not in ("auto", "likelihood")
                or len(self._coding.labels) > MOST_LABELS
            ):
                raise InputError(
                    f"bigram templates with macros need complete labels, at most {MOST_LABELS} of "
                    "them, and the likelihood objective"
                )
            self._objectives = ["likelihood"]
        self._stages = len(self._grid) + len({*self._objectives} - {"likelihood"})

        self._thresholds = options.thresholds(self._coding.spans.outside is not None)

    def _reporter(self, facts: dict[str, Any], settings: Settings) -> Reporter:
        stage, self._stage = self._stage, self._stage + 1
        state = Progress(stage, self._stages, describe(facts), 0, settings.max_iterations)
        return lambda iteration: self._progress(state._replace(iteration=iteration.num))

    def _trial(self, weights: Array, facts: dict[str, Any]) -> _Trial:
        pairs = None if self._pairs is None else (self._pairs, self._trainer.pair_weights(weights))
        model = FeatureScoring(self._templates, self._lexicon, self._trainer.model(weights), pairs)
        labeller = Labeller(model, self._coding)
        quality = 0.0 if self._dev is None else self._dev.quality(labeller)
        return _Trial(quality, labeller, weights, facts)

    def _decoded(self, trial: _Trial) -> _Trial:
        if self._dev is None:
            return trial._replace(labeller=replace(trial.labeller, threshold=self._thresholds[0]))
        quality, labeller, temperature = self._dev.tuned(trial.labeller, self._thresholds)
        facts = trial.facts | {"temperature": temperature, "dev_score": quality}
        return _Trial(quality, labeller, trial.weights, facts)


class _Labelled(NamedTuple):
    table: Table
    targets: Targets
    parts: Array


def _labelled(
    table: Table, before: int, tokens: int, coding: LabelEncoder, unlabelled: str | None
) -> _Labelled:
    return _Labelled(
        table, Targets.of(table, coding, unlabelled), parts_of(table.bounds, before, tokens)
    )


def _sighted(shard: _Labelled, coding: LabelEncoder) -> Sighted:
    """A set of labels has a class in the lexicon only if they all have the same."""
    (names, classes), (choices, gold) = coding.classes(), shard.targets
    lowest = np.where(choices, classes, len(names)).min(axis=1)
    highest = (choices * classes).max(axis=1)
    return Sighted.of(
        shard.table.columns[0], np.where(lowest == highest, lowest, NO_CLASS)[gold], shard.parts
    )


def _examples(
    shard: _Labelled,
    templates: Templates,
    pairs: Templates | None,
    lexicon: Lexicon,
    held_out: Array,
) -> Examples:
    columns, bounds = shard.table.word_columns(templates.columns), shard.table.bounds
    usual = lexicon.held_out_view(columns[0], shard.parts, held_out)
    target = Target.of(bounds, shard.targets.gold, np.ones(len(bounds) - 1), shard.targets.choices)

    def named(own: Templates) -> Named:
        return Named.of(partial(own.features, columns, bounds, usual))

    return Examples(named(templates), target, None if pairs is None else named(pairs))
