"""CRFsuite's training parameters: their names, types and defaults, and the checks on them."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.crf.online.learner import ALGORITHMS, OnlineSettings, algorithm_named
from zengo.crf.training.feature_selection import FeatureSelection
from zengo.crf.training.objectives import DEFAULT_MARGIN, OBJECTIVES
from zengo.optim.lbfgs import Settings

_LINE_SEARCHES = "MoreThuente", "Backtracking", "StrongBacktracking"

#: What each parameter does, under its name in `zengo.CRF`.
DESCRIPTIONS = {
    "min_freq": "The least number of times that a feature must occur to get a weight.",
    "all_possible_states": "Whether attributes get weights for labels they never occur with.",
    "all_possible_transitions": "Whether pairs of labels that never occur get weights.",
    "c1": "The strength of the L1 regularization, which drives weights to exactly zero.",
    "c2": "The strength of the L2 regularization, which keeps weights small.",
    "max_iterations": "The maximum number of iterations, or of passes for an online algorithm.",
    "num_memories": "The number of past steps from which L-BFGS estimates the curvature.",
    "epsilon": "Training stops when L-BFGS's gradient, or the online loss, falls below this.",
    "period": "The number of iterations over which delta measures the improvement.",
    "delta": "Training stops when the objective improves by less than this share in a period.",
    "linesearch": "The name of a CRFsuite line search. It is checked, but zengo always backtracks.",
    "max_linesearch": "The maximum number of steps that one line search tries.",
    "calibration_eta": "The first learning rate that calibration tries.",
    "calibration_rate": "The factor by which calibration raises or lowers the learning rate.",
    "calibration_samples": "The number of sequences on which learning rates are tried.",
    "calibration_candidates": "The number of useful learning rates to choose the best from.",
    "calibration_max_trials": "The maximum number of learning rates that calibration tries.",
    "pa_type": "The passive-aggressive update: 0 has no slack, 1 is PA-I and 2 is PA-II.",
    "c": "The aggressiveness of PA-I and PA-II: a larger value allows larger updates.",
    "error_sensitive": "Whether the margin grows with the number of wrong labels.",
    "averaging": "Whether the model has the average of the weights over all updates.",
    "variance": "The variance that AROW gives every weight at the start.",
    "gamma": "AROW's trade-off between loss and change: a larger value makes smaller updates.",
}
_RENAMED = {
    "min_freq": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
}


def crfsuite_name(name: str) -> str:
    """Return what CRFsuite calls a parameter of `zengo.CRF`."""
    return _RENAMED.get(name, name.replace("calibration_", "calibration."))


def _defaults(algorithm: str) -> dict[str, Any]:
    shared = {"min_freq": 0.0, "all_possible_states": False, "all_possible_transitions": False}
    if algorithm == "lbfgs":
        return shared | asdict(Settings()) | {"linesearch": _LINE_SEARCHES[0]}
    settings = OnlineSettings(algorithm)
    every = asdict(settings) | {"max_iterations": settings.epochs}
    return shared | {name: every[name] for name in ALGORITHMS[algorithm]}


#: The parameters that apply to each algorithm, with their defaults.
DEFAULTS = {algorithm: _defaults(algorithm) for algorithm in ("lbfgs", *ALGORITHMS)}


def converted(algorithm: str, name: str, value: Any) -> Any:
    """Return a value in its parameter's type. As in CRFsuite, a number may be given as text."""
    if name not in DEFAULTS[algorithm]:
        raise InputError(f"{name} does not apply to zengo's {algorithm}; leave it as None")
    if name == "linesearch":
        return value
    try:
        number = float(value)
        if not math.isnan(number):
            return type(DEFAULTS[algorithm][name])(number)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a finite number, not {value!r}")


class TrainingConfig(NamedTuple):
    """How a CRF is to be trained, with every parameter checked."""

    settings: Settings | OnlineSettings
    selection: FeatureSelection
    objective: str
    margin: float

    @classmethod
    def of(
        cls,
        algorithm: str | None,
        parameters: Mapping[str, Any],
        objective: str = "likelihood",
        margin: float = DEFAULT_MARGIN,
    ) -> "TrainingConfig":
        """Check the parameters, which are those of `DESCRIPTIONS` that are not at their default."""
        algorithm = algorithm_named(algorithm)
        given = {name: converted(algorithm, name, value) for name, value in parameters.items()}
        checked_choice("linesearch", given.pop("linesearch", _LINE_SEARCHES[0]), *_LINE_SEARCHES)
        checked_choice("objective", objective, *OBJECTIVES)
        if not 0 <= margin < math.inf:
            raise InputError(f"margin must be a finite number, at least 0, not {margin!r}")
        min_freq = given.pop("min_freq", 0.0)
        all_states_from = min_freq if given.pop("all_possible_states", False) else math.inf
        all_transitions = given.pop("all_possible_transitions", False)
        selection = FeatureSelection(min_freq, all_states_from, all_transitions)
        settings = Settings(**given) if algorithm == "lbfgs" else OnlineSettings(algorithm, **given)
        return cls(settings, selection, objective, margin)
