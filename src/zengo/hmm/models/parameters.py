"""An HMM's settings, and its parameters, which are checked whenever they are used.

As in hmmlearn, users set parameters as attributes and may change them in place. So nothing that
is derived from them is kept from one call to the next.
"""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.labels import MOST_LABELS
from zengo.engine import Transitions, make_transitions
from zengo.hmm.emissions import Emissions
from zengo.hmm.monitor import ConvergenceMonitor, LegacyMonitor
from zengo.hmm.probabilities import safe_log

Seed = int | np.random.RandomState | None

#: Probabilities may sum to this much more or less than 1. It is what hmmlearn allows.
_SUM_TOLERANCE = 1.001e-5
#: The settings that are copied to the monitor, which applies them.
_MONITOR_SETTINGS = ("tol", "n_iter", "verbose")


class HMMParameters(BaseEstimator, ABC):  # type: ignore[misc]
    """The settings and the parameters that every HMM has, and the hooks for its emissions."""

    #: Each parameter's attribute, by the letter that names it in `params` and `init_params`.
    _PARAMETERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}
    #: The letter of the emission parameter that has a row for each state, and a last axis with an
    #: element for each feature.
    _EMISSION_LETTER: ClassVar[str]

    startprob_: Array
    transmat_: Array
    monitor_: ConvergenceMonitor

    def __init__(
        self,
        *,
        n_components: int,
        startprob_prior: ArrayLike,
        transmat_prior: ArrayLike,
        algorithm: str,
        random_state: Seed,
        n_iter: int,
        tol: float,
        verbose: bool,
        params: str,
        init_params: str,
        implementation: str,
        n_init: int,
        n_jobs: int | None,
    ) -> None:
        self.n_components = n_components
        self.startprob_prior = startprob_prior
        self.transmat_prior = transmat_prior
        self.algorithm = algorithm
        self.random_state = random_state
        self.n_iter = n_iter
        self.tol = tol
        self.verbose = verbose
        self.params = params
        self.init_params = init_params
        self.implementation = implementation
        self.n_init = n_init
        self.n_jobs = n_jobs
        self._start_monitor([])

    @abstractmethod
    def _emissions(self) -> Emissions:
        """Return the emission distribution, from the parameters as they now stand, checked."""

    @abstractmethod
    def _checked_frames(self, X: ArrayLike) -> Array:
        """Return a user's frames, checked against the parameters and as `_emissions` takes them."""

    @property
    def n_features(self) -> int:
        """The number of columns of `X`, as the emissions have it, or before that as it was set."""
        n_features = self._known_n_features()
        if n_features is None:
            raise AttributeError(f"this {type(self).__name__} has no n_features until it is fitted")
        return n_features

    @n_features.setter
    def n_features(self, n_features: int | None) -> None:
        self.__dict__["n_features"] = n_features

    def _requested_n_features(self) -> int | None:
        """Return the number of features that the user set, if any."""
        return vars(self).get("n_features")

    def _emission_width(self) -> int | None:
        """Return the number of features that the emission parameters have, if they are set."""
        shape = np.shape(self._stored(self._PARAMETERS[self._EMISSION_LETTER]))
        return shape[-1] if shape else None

    def _known_n_features(self) -> int | None:
        return self._emission_width() or self._requested_n_features()

    def _transitions(self) -> Transitions:
        """Return the logs of the start and transition probabilities, checked."""
        n_states = self._checked_n_states()
        start = self._checked_probabilities("startprob_", (n_states,))
        matrix = self._checked_probabilities("transmat_", (n_states, n_states))
        return make_transitions(safe_log(matrix), safe_log(start))

    def _checked_n_states(self) -> int:
        return checked_count("n_components", self.n_components, most=MOST_LABELS)

    def _check_parameters(self) -> None:
        """Raise an error if a parameter is missing or is not valid."""
        self._transitions()
        self._emissions()

    def _parameter_values(self) -> dict[str, Array]:
        """Return each parameter as users read it, by the name of its attribute."""
        return {name: getattr(self, name) for name in self._PARAMETERS.values()}

    def _stored(self, name: str) -> Any:
        """Return a parameter in the form in which it is kept, or None if it is not set."""
        return getattr(self, name, None)

    def _required(self, name: str) -> Any:
        """Return a parameter in the form in which it is kept. It must be set."""
        value = self._stored(name)
        if value is None:
            raise NotFittedError(f"this {type(self).__name__} has no {name}; fit it, or set that")
        return value

    def _checked_parameter(self, name: str, shape: tuple[int | None, ...]) -> Array:
        """Return a parameter as finite floats. None in the shape is any number of features."""
        stored = self._required(name)
        values = np.asarray(stored, float)
        if not _has_shape(values, shape):
            expected = ", ".join(str(size or "n_features") for size in shape)
            raise InputError(f"{name} must have shape ({expected}), not {values.shape}")
        if not np.isfinite(values).all():
            raise InputError(f"{name} must be finite")
        if not isinstance(stored, np.ndarray):  # As in hmmlearn, lists are arrays once used.
            setattr(self, name, values)
        return values

    def _checked_probabilities(self, name: str, shape: tuple[int | None, ...]) -> Array:
        """Return a parameter whose last axis must hold probability distributions."""
        values = self._checked_parameter(name, shape)
        if values.min() < 0 or np.abs(values.sum(axis=-1) - 1).max() > _SUM_TOLERANCE:
            raise InputError(f"{name} must sum to 1 along its last axis, and be at least 0")
        return values

    def _start_monitor(self, history: list[float]) -> None:
        self.monitor_ = ConvergenceMonitor(self.tol, self.n_iter, self.verbose)
        self.monitor_.history = history
        self.monitor_.iter = len(history)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in _MONITOR_SETTINGS and "monitor_" in vars(self):
            setattr(self.monitor_, name, value)

    def __copy__(self) -> Self:
        # With one monitor between them, a setting of the copy would change the original.
        duplicate = object.__new__(type(self))
        duplicate.__dict__.update(vars(self), monitor_=copy.copy(self.monitor_))
        return duplicate

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Earlier releases had no monitor before a fit, and after it one that held only a history.
        monitor = state.get("monitor_")
        if monitor is None:
            self._start_monitor([])
        elif isinstance(monitor, LegacyMonitor):
            self._start_monitor(monitor.history)

    def __sklearn_is_fitted__(self) -> bool:
        return all(self._stored(name) is not None for name in self._PARAMETERS.values())


def _has_shape(values: Array, shape: tuple[int | None, ...]) -> bool:
    """Tell whether an array is not empty and has this shape, in which None is any size."""
    if values.ndim != len(shape) or not values.size:
        return False
    return all(size in (None, actual) for size, actual in zip(shape, values.shape, strict=True))
