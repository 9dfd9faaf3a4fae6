"""CRFsuite's training parameters: their names, types and defaults, and the checks on them.

A new parameter needs a documented keyword of `zengo.CRF`, a line in `DESCRIPTIONS`, and a field of
the settings of the algorithms that take it. An online one is also listed in `ONLINE_PARAMETERS`.
"""

import contextlib
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple, Self

from zengo.base.checks import checked_choice, checked_non_negative
from zengo.base.errors import InputError
from zengo.crf.online.settings import ONLINE_PARAMETERS, OnlineSettings
from zengo.crf.training.feature_selection import FeatureSelection
from zengo.crf.training.objectives import DEFAULT_MARGIN, OBJECTIVES
from zengo.optim.lbfgs import LbfgsSettings

ALGORITHMS = "lbfgs", *ONLINE_PARAMETERS
_LONG_ALGORITHM_NAMES = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}
_DEFAULT_LINE_SEARCH = "MoreThuente"
_LINE_SEARCHES = _DEFAULT_LINE_SEARCH, "Backtracking", "StrongBacktracking"

#: What each parameter does, under its name in `zengo.CRF`.
DESCRIPTIONS = {
    "min_freq": "The least number of times that a feature must occur to get a weight.",
    "all_possible_states": "Whether attributes get weights for labels they never occur with.",
    "all_possible_transitions": "Whether pairs of labels that never occur get weights.",
    "c1": "The strength of the L1 regularization, which drives weights to exactly zero.",
    "c2": "The strength of the L2 regularization, which keeps weights small.",
    "max_iterations": "The maximum number of iterations, or of passes for an online algorithm.",
    "num_memories": "The number of past steps from which L-BFGS estimates the curvature.",
    "epsilon": "Training stops when the relative gradient, or the online loss, falls below this.",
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
_CRFSUITE_NAMES = {
    "min_freq": "feature.minfreq",
    "all_possible_states": "feature.possible_states",
    "all_possible_transitions": "feature.possible_transitions",
    "pa_type": "type",
}


def crfsuite_name(name: str) -> str:
    """Return what CRFsuite calls a parameter of `zengo.CRF`."""
    return _CRFSUITE_NAMES.get(name, name.replace("calibration_", "calibration."))


def checked_algorithm(name: str | None) -> str:
    """Return an algorithm's short name, from any of the names that CRFsuite knows it by."""
    lower_case = str(name or "lbfgs").lower()
    short_name = _LONG_ALGORITHM_NAMES.get(lower_case, lower_case)
    return checked_choice("algorithm", short_name, *ALGORITHMS)


def _defaults_of(algorithm: str) -> dict[str, Any]:
    shared = {"min_freq": 0.0, "all_possible_states": False, "all_possible_transitions": False}
    if algorithm == "lbfgs":
        return shared | asdict(LbfgsSettings()) | {"linesearch": _DEFAULT_LINE_SEARCH}
    settings = OnlineSettings(algorithm)
    fields = asdict(settings) | {"max_iterations": settings.max_epochs}
    return shared | {name: fields[name] for name in ONLINE_PARAMETERS[algorithm]}


#: The parameters that apply to each algorithm, with their defaults.
DEFAULTS = {algorithm: _defaults_of(algorithm) for algorithm in ALGORITHMS}


def checked_parameter(algorithm: str, name: str, value: Any) -> Any:
    """Return a value in the type of its parameter's default. As in CRFsuite, it may be text."""
    if name not in DEFAULTS[algorithm]:
        raise InputError(f"{name} does not apply to zengo's {algorithm}; leave it as None")
    if name == "linesearch":
        return value
    parameter_type = type(DEFAULTS[algorithm][name])
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        number = float(value)
        if not math.isnan(number):
            return parameter_type(number)
    raise InputError(f"{name} must be a finite number, not {value!r}")


class TrainingConfig(NamedTuple):
    """How a CRF is to be trained, with every parameter checked."""

    #: The type of these says which kind of algorithm it is.
    settings: LbfgsSettings | OnlineSettings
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
    ) -> Self:
        """Check the parameters, which are those of `DESCRIPTIONS` that are not at their default."""
        algorithm = checked_algorithm(algorithm)
        values = {
            name: checked_parameter(algorithm, name, value) for name, value in parameters.items()
        }
        line_search = values.pop("linesearch", _DEFAULT_LINE_SEARCH)
        checked_choice("linesearch", line_search, *_LINE_SEARCHES)
        checked_choice("objective", objective, *OBJECTIVES)
        margin = checked_non_negative("margin", margin)

        min_freq = values.pop("min_freq", 0.0)
        all_states = values.pop("all_possible_states", False)
        selection = FeatureSelection(
            min_freq=min_freq,
            all_states_from=min_freq if all_states else math.inf,
            all_transitions=values.pop("all_possible_transitions", False),
        )
        # The values that remain are the algorithm's own.
        if algorithm == "lbfgs":
            return cls(LbfgsSettings(**values), selection, objective, margin)
        return cls(OnlineSettings(algorithm, **values), selection, objective, margin)
