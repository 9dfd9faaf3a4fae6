"""Training a CRF tagger, and choosing its settings on dev data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError, checked_choice
from zengo.base.shards import Workers
from zengo.base.strings import Vocabulary
from zengo.corpus.table import Table
from zengo.corpus.views import View
from zengo.crf.features import Features
from zengo.crf.lexicon import NO_CLASS, Lexicon
from zengo.crf.support import Selection
from zengo.crf.templates import Templates, default_templates
from zengo.crf.training import MARGIN, OBJECTIVES, Labelling, Reporter, Trainer, f_settings
from zengo.optim.lbfgs import Settings
from zengo.spans.coding import Coding
from zengo.tasks.dev import Dev
from zengo.tasks.features import FeatureScoring
from zengo.tasks.labeller import Labeller
from zengo.tasks.options import Options, Progress, describe
from zengo.tasks.targets import Targets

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
        table: Table,
        dev: Table | None,
        options: Options,
        workers: Workers,
        progress: Callable[[Progress], None],
    ) -> None:
        table.require_words()
        self._progress, self._stage = progress, 0
        self._coding, choices, gold, self._summary = Targets.of(table, options)
        weights = np.ones(len(table.bounds) - 1)
        labelling = Labelling([*self._coding.labels], choices, gold, table.bounds, weights)
        self._plan(options, labelling.partial, dev is not None)

        self._templates = Templates(default_templates(len(table.columns)), len(table.columns))
        if dev is not None:
            dev.require_width(self._templates.columns, "the training data has")
        self._dev = None if dev is None else Dev(dev, self._coding, options.unlabelled, workers)
        names, classes = _classes(self._coding, choices)
        self._lexicon, entries = Lexicon.learn(table.columns[0], table.bounds, classes[gold], names)

        def extract(first: int, last: int, attributes: Vocabulary) -> Features:
            part = table.part(first, last)
            usual = View(self._lexicon.names, entries[table.bounds[first] : table.bounds[last]])
            return self._templates.features(part.columns, part.bounds, usual, attributes.add)

        self._trainer = Trainer(extract, labelling, SELECTION, workers, self._coding.constraints())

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

    def _plan(self, options: Options, partial: bool, has_dev: bool) -> None:
        given = {name: getattr(options, name) for name in ("c1", "c2", "max_iterations")}
        fixed = {name: value for name, value in given.items() if value is not None}
        grid = (replace(replace(SETTINGS, c1=c1, c2=c2), **fixed) for c1, c2 in PENALTIES)
        tried = slice(0, None if has_dev else 1)
        self._grid = list(dict.fromkeys(grid))[tried]

        self._objectives = [checked_choice("objective", options.objective, "auto", *OBJECTIVES)]
        if options.objective == "f1" and partial:
            raise InputError("the f1 objective needs complete labels")
        if options.objective == "auto":
            suits_f = self._coding.scheme and not partial
            self._objectives = [name for name in list(OBJECTIVES)[tried] if suits_f or name != "f1"]
        self._stages = len(self._grid) + len({*self._objectives} - {"likelihood"})

        self._thresholds = options.thresholds(self._coding.spans.outside is not None)

    def _reporter(self, facts: dict[str, Any], settings: Settings) -> Reporter:
        stage, self._stage = self._stage, self._stage + 1
        state = Progress(stage, self._stages, describe(facts), 0, settings.max_iterations)
        return lambda iteration: self._progress(state._replace(iteration=iteration.num))

    def _trial(self, weights: Array, facts: dict[str, Any]) -> _Trial:
        model = FeatureScoring(self._templates, self._lexicon, self._trainer.model(weights))
        labeller = Labeller(model, self._coding)
        quality = 0.0 if self._dev is None else self._dev.quality(labeller)
        return _Trial(quality, labeller, weights, facts)

    def _decoded(self, trial: _Trial) -> _Trial:
        if self._dev is None:
            return trial._replace(labeller=replace(trial.labeller, threshold=self._thresholds[0]))
        quality, labeller, temperature = self._dev.tuned(trial.labeller, self._thresholds)
        facts = trial.facts | {"temperature": temperature, "dev_score": quality}
        return _Trial(quality, labeller, trial.weights, facts)


def _classes(coding: Coding, choices: Array) -> tuple[list[str], Array]:
    """The lexicon's classes, and the class of each set of labels, if it has only one."""
    names, classes = coding.classes()
    lowest = np.where(choices, classes, len(names)).min(axis=1)
    highest = (choices * classes).max(axis=1)
    return names, np.where(lowest == highest, lowest, NO_CLASS)
