"""The parameters of the online algorithms, and what follows from them."""

import math
from dataclasses import dataclass

from zengo.base.checks import checked_count, checked_non_negative, checked_positive
from zengo.crf.online.updates import AROW, L2SGD, PASSIVE_AGGRESSIVE, PERCEPTRON, UpdateRule

#: The fields of `OnlineSettings` that apply to each algorithm.
ONLINE_PARAMETERS = {
    "l2sgd": (
        "c2",
        "max_iterations",
        "period",
        "delta",
        "calibration_eta",
        "calibration_rate",
        "calibration_samples",
        "calibration_candidates",
        "calibration_max_trials",
    ),
    "ap": ("max_iterations", "epsilon"),
    "pa": ("max_iterations", "epsilon", "pa_type", "c", "error_sensitive", "averaging"),
    "arow": ("max_iterations", "epsilon", "variance", "gamma"),
}
_DEFAULT_EPOCHS = {"l2sgd": 1000, "ap": 100, "pa": 100, "arow": 100}


@dataclass(frozen=True)
class OnlineSettings:
    """An online algorithm and its parameters, which have CRFsuite's defaults.

    `zengo.CRF` says what each of them does.
    """

    algorithm: str
    max_iterations: int | None = None
    epsilon: float = 0.0
    c2: float = 1.0
    period: int = 10
    delta: float = 1e-6
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_candidates: int = 10
    calibration_max_trials: int = 20
    pa_type: int = 1
    c: float = 1.0
    error_sensitive: bool = True
    averaging: bool = True
    variance: float = 1.0
    gamma: float = 1.0

    def __post_init__(self) -> None:
        if self.max_iterations is not None:
            checked_count("max_iterations", self.max_iterations, least=0)
        checked_non_negative("epsilon", self.epsilon)
        checked_non_negative("c2", self.c2)
        checked_count("period", self.period)
        checked_non_negative("delta", self.delta)
        checked_positive("calibration_eta", self.calibration_eta)
        checked_positive("calibration_rate", self.calibration_rate)
        checked_count("calibration_samples", self.calibration_samples)
        checked_count("calibration_candidates", self.calibration_candidates)
        checked_count("calibration_max_trials", self.calibration_max_trials)
        checked_count("pa_type", self.pa_type, least=0, most=2)
        checked_positive("c", self.c)
        checked_positive("variance", self.variance)
        checked_positive("gamma", self.gamma)

    @property
    def max_epochs(self) -> int:
        """The greatest number of passes over the data."""
        return self.max_iterations or _DEFAULT_EPOCHS[self.algorithm]

    @property
    def averages_weights(self) -> bool:
        """Whether the model is the mean of the weights over all steps."""
        return self.algorithm == "ap" or (self.algorithm == "pa" and self.averaging)

    @property
    def initial_auxiliary(self) -> float:
        """A new weight's entry in `WeightMatrices.auxiliary`."""
        return self.variance if self.algorithm == "arow" else 0.0

    def update_rule(self, n_sequences: float, learning_rate: float) -> UpdateRule:
        """Return the kernel's constants. Only l2sgd uses the two arguments."""
        # Every number is made a float, since an int would have the kernel compiled again.
        if self.algorithm == "l2sgd":
            decay = float(2 * self.c2 / n_sequences)
            return UpdateRule(L2SGD, initial_rate=float(learning_rate), decay=decay)
        if self.algorithm == "ap":
            return UpdateRule(PERCEPTRON)
        if self.algorithm == "arow":
            return UpdateRule(AROW, damping=float(self.gamma))
        return UpdateRule(
            PASSIVE_AGGRESSIVE,
            largest_step=float(self.c) if self.pa_type == 1 else math.inf,
            damping=float(1 / (2 * self.c)) if self.pa_type == 2 else 0.0,
            error_sensitive=bool(self.error_sensitive),
        )

    def convergence(self, losses: list[float], n_sequences: int) -> str | None:
        """Return why epochs with these losses have converged, or None if they have not."""
        if self.algorithm != "l2sgd":
            if losses[-1] < self.epsilon * n_sequences:
                return "converged: the loss is below epsilon"
        elif len(losses) > self.period:
            improvement = losses[-1 - self.period] - losses[-1]
            if improvement < self.delta * losses[-1]:
                return "converged: the objective improves by less than delta"
        return None
