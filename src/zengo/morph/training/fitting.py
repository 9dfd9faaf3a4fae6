"""The course of training: fit the likelihood, choose the penalty, and perhaps go on to F.

A segmenter, if one is asked for, comes last.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.features import FieldNames
from zengo.morph.dictionary.segmenter import DictionarySegmenter
from zengo.morph.evaluation.gold import GoldCorpus
from zengo.morph.options import CostOptions
from zengo.morph.search.searcher import Searcher
from zengo.morph.training.objectives import CostProblem
from zengo.morph.training.segmenter import train_segmenter
from zengo.optim.lbfgs import Iteration, LbfgsSettings, Reporter

#: A function that returns a dictionary's score on held-out data. Higher is better.
DevScorer = Callable[[Dictionary], float]

_DEFAULT_C2 = 0.5
#: With dev data these are tried too, each starting from the weights that the last one gave.
_OTHER_C2 = 1.5, 0.15
_LBFGS_MEMORIES = 12
#: A fit stops when a period of iterations gains less than this share of the loss.
_LEAST_GAIN = 2e-3
#: The expected F-measure is raised for at most so many iterations, and its gain is judged over
#: fewer of them than the likelihood's.
_F_ITERATIONS = 10
_F_PERIOD = 3
#: With dev data these weights of a new segmenter are tried too. A tie goes to the default. A
#: segmenter from a very small corpus does harm, so one choice is to do without it.
_OTHER_SEGMENTER_WEIGHTS = 0.5, 2.0, 0.25, 0.0


class TrainedCosts(NamedTuple):
    """The new dictionary, and what `Analyzer.summary` says of its training."""

    dictionary: Dictionary
    summary: dict[str, Any]


class _Fit(NamedTuple):
    settings: LbfgsSettings
    weights: Array
    has_converged: bool


class _IterationLog:
    """Passes each iteration on as progress, and counts the passes over the corpus."""

    def __init__(self, progress: Callable[[str, float], None]) -> None:
        self.n_passes = 0
        self._progress = progress

    def reporter(self, objective: str, settings: LbfgsSettings) -> Reporter:
        stage = f"{objective} c2={settings.c2:g}"

        def report(iteration: Iteration) -> None:
            self.n_passes += iteration.linesearch_trials
            self._progress(stage, iteration.num / max(settings.max_iterations, iteration.num))

        return report


def train_costs(
    searcher: Searcher,
    names: FieldNames,
    gold: GoldCorpus,
    options: CostOptions,
    *,
    dev_scorer: DevScorer | None,
    n_jobs: int | None,
    progress: Callable[[str, float], None],
) -> TrainedCosts:
    """Learn costs for a searcher's dictionary, with its users' words merged into it."""
    log = _IterationLog(progress)
    with Workers(n_jobs) as workers:
        merged = Searcher(searcher.merged_dictionary(), rules=searcher.rules)
        problem = CostProblem(merged, names, gold, options.from_scratch, workers)
        fit = _fit_likelihood(problem, options, dev_scorer, log)
        if not fit.has_converged:
            _warn_of_stopping(options.max_iterations)
        weights = _fit_expected_f(problem, fit, log) if options.objective == "f1" else fit.weights
        dictionary = problem.features.dictionary(weights)
        if options.with_segmenter:
            segmenter = train_segmenter(merged.dictionary, gold, workers, progress)
            segmenter = segmenter.with_user_words(searcher.user_surfaces())
            dictionary = _with_best_weight(dictionary, segmenter, dev_scorer)

    summary = {
        "sentences": len(gold.texts),
        "words": gold.n_words,
        "new_words": problem.n_new_entries,
        "objective": options.objective,
        "c1": fit.settings.c1,
        "c2": fit.settings.c2,
        "passes": log.n_passes,
        "converged": fit.has_converged,
    }
    if dev_scorer is not None:
        summary["dev_score"] = dev_scorer(dictionary)
    return TrainedCosts(dictionary, summary)


def _fit_likelihood(
    problem: CostProblem, options: CostOptions, dev_scorer: DevScorer | None, log: _IterationLog
) -> _Fit:
    """Fit the likelihood, with the L2 penalty that is best on dev data if that is left open."""
    zeros = np.zeros(problem.features.n_weights, np.float32)

    def fit_from(start: Array, c2: float) -> _Fit:
        settings = LbfgsSettings(
            c1=options.c1,
            c2=c2,
            max_iterations=options.max_iterations,
            num_memories=_LBFGS_MEMORIES,
            delta=_LEAST_GAIN,
        )
        report = log.reporter("likelihood", settings)
        result = problem.fit(problem.likelihood_terms(), settings, report, start, centre=zeros)
        return _Fit(settings, result.weights, result.has_converged)

    if options.c2 is not None:
        return fit_from(zeros, options.c2)
    fits = [fit_from(zeros, _DEFAULT_C2)]
    if dev_scorer is None:
        return fits[0]
    for c2 in _OTHER_C2:
        fits.append(fit_from(fits[-1].weights, c2))
    return max(fits, key=lambda fit: dev_scorer(problem.features.dictionary(fit.weights)))


def _fit_expected_f(problem: CostProblem, likelihood_fit: _Fit, log: _IterationLog) -> Array:
    """Return weights near the likelihood's that give a higher expected word F-measure."""
    limit = likelihood_fit.settings.max_iterations or _F_ITERATIONS  # 0 means no limit.
    settings = replace(
        likelihood_fit.settings, max_iterations=min(limit, _F_ITERATIONS), period=_F_PERIOD
    )
    start = likelihood_fit.weights
    report = log.reporter("f1", settings)
    return problem.fit(problem.expected_error_terms(), settings, report, start, start).weights


def _with_best_weight(
    dictionary: Dictionary, segmenter: DictionarySegmenter, dev_scorer: DevScorer | None
) -> Dictionary:
    """Return the dictionary with a segmenter, at the weight that is best on any dev data."""
    candidates = [
        replace(dictionary, segmenter=replace(segmenter, weight=weight))
        for weight in (segmenter.weight, *_OTHER_SEGMENTER_WEIGHTS)
    ]
    return candidates[0] if dev_scorer is None else max(candidates, key=dev_scorer)


def _warn_of_stopping(max_iterations: int) -> None:
    from sklearn.exceptions import ConvergenceWarning  # It takes a second to import.

    warnings.warn(
        f"the dictionary's costs had not converged after {max_iterations} iteration(s); "
        "raise max_iterations (--max-iterations)",
        ConvergenceWarning,
        stacklevel=4,  # The caller of Analyzer.train.
    )
