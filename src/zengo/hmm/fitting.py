"""`BaseHMM`: the one EM loop, and the model file."""

import copy
import math
import warnings
from collections.abc import Callable, Container
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from zengo.base import modelfile
from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import MOST_LABELS
from zengo.base.settings import require_counts
from zengo.base.shards import workers_for
from zengo.engine import Links
from zengo.hmm.em import Expectations, Family, Observed, Passes, normalised
from zengo.hmm.frames import sequence_bounds
from zengo.hmm.monitor import ConvergenceMonitor
from zengo.hmm.parts import Parts
from zengo.hmm.queries import Lengths, Queries
from zengo.hmm.reordering import order_of_states, reordered, same_values

Expect = Callable[[Family, Links], Expectations]

_MONITORED = "tol", "n_iter", "verbose"
#: What hmmlearn's subclasses override to change the model. Here the work is done by kernels.
_HMMLEARN_HOOKS = {
    "_accumulate_sufficient_statistics",
    "_compute_likelihood",
    "_compute_log_likelihood",
    "_do_estep",
    "_do_mstep",
    "_generate_sample_from_state",
    "_init",
    "_initialize_sufficient_statistics",
}


class Monitor:
    """What pickles from earlier releases hold as `monitor_`. Only its history is read."""

    history: list[float]


class _Run(NamedTuple):
    """Where one of several starts ended."""

    log_likelihood: float
    attributes: dict[str, Any]
    history: list[float]
    iterations: int


class BaseHMM(Queries):
    #: The letter of the parameter whose last axis has an element for each feature.
    _WIDTH_LETTER: ClassVar[str] = "e"
    monitor_: ConvergenceMonitor

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        hooks = [
            name
            for name in sorted(_HMMLEARN_HOOKS)
            if getattr(cls, name, None) is not getattr(BaseHMM, name, None)
        ]
        if hooks:
            raise TypeError(
                f"{cls.__name__} overrides {', '.join(hooks)}, which zengo would never call; "
                "change the parameters between fits of n_iter=1, or give zengo.Chain your scores"
            )

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        # The monitor has these settings too, and is what applies them.
        if name in _MONITORED and hasattr(self, "monitor_"):
            setattr(self.monitor_, name, value)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self), monitor_=copy.copy(self.monitor_))
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        monitor = state.get("monitor_")
        if monitor is None or isinstance(monitor, Monitor):  # It is from an earlier release.
            self._start_monitor(monitor.history if monitor else [])

    def fit(
        self,
        X: Any,
        lengths: Lengths = None,
        *,
        states: ArrayLike | None = None,
        client: Any = None,
    ) -> Self:
        """Estimate the parameters by EM.

        Parameters that you have set are the start. Others that `init_params` names are guessed,
        `n_init` times, and the run that ends with the highest likelihood is kept. What an earlier
        fit left does not count as set, in whatever order its states now are.

        Parameters
        ----------
        X : array of shape (frames, n_features), or list of callables
            The frames of all sequences, stacked; or functions that each give a part, as X,
            (X, lengths) or (X, lengths, states).
        lengths : array of shape (sequences,), optional
            The number of frames in each sequence. By default X is one sequence.
        states : array of shape (frames,), optional
            Each frame's state where it is known, and -1 or None elsewhere.
        client : distributed.Client, optional
            The Dask cluster whose workers hold the parts.

        Warns
        -----
        sklearn.exceptions.ConvergenceWarning
            If `n_iter` ends the fit before it has converged, unless `tol` is negative.
        """
        require_counts(
            self, n_components=(1, MOST_LABELS), n_iter=(0, math.inf), n_init=(1, math.inf)
        )
        checked_choice("implementation", self.implementation, "log", "scaling")
        letters = {
            letter for letter, name in self.LETTERS.items() if self._needs_guess(letter, name)
        }
        with workers_for(client, self.n_jobs) as workers:
            if isinstance(X, list | tuple) and X and all(map(callable, X)):
                parts = Parts.loaded(list(X), self._observed, workers)
                data, expect = parts.sample(), parts.expectations
            else:
                data = self._observed(X, lengths, states)
                expect = (
                    Parts.of(data, workers).expectations
                    if workers.remote
                    else lambda family, links: Passes(family, links, data, workers).expectations()
                )
            before = dict(vars(self))
            try:
                self._keep_best_run(letters, data, expect)
            except BaseException:  # A fit that fails leaves the parameters as they were.
                self.__dict__ = before
                raise
        # What the user set, and EM left alone, is still the user's.
        self._remember_fitted({*letters, *self.params})
        self._warn_unless_converged()
        return self

    def _keep_best_run(self, letters: set[str], data: Observed, expect: Expect) -> None:
        """Run EM on this very model, since a user's monitor may be watching its parameters."""
        rng = check_random_state(self.random_state)
        summary = self._summarised(data.frames)
        monitor = self.monitor_
        start = dict(vars(self))
        runs = []
        for _ in range(self.n_init):
            self.__dict__.update(start)
            self._guess(letters, data, summary, rng)
            self._iterate(expect, summary)
            if self.n_init == 1 or not letters:
                return
            score = expect(self._family(), self._links()).log_likelihood
            runs.append(_Run(score, dict(vars(self)), list(monitor.history), monitor.iter))
        best = max(runs, key=lambda run: run.log_likelihood)
        self.__dict__.update(best.attributes)
        monitor.history = best.history
        monitor.iter = best.iterations

    def _warn_unless_converged(self) -> None:
        monitor = self.monitor_
        # A negative tolerance is the usual way to ask for a fixed number of iterations.
        if monitor.iter and monitor.tol >= 0 and not monitor.converged:
            warnings.warn(
                f"EM reached n_iter={monitor.iter} before it converged; raise n_iter, "
                "or set tol=-inf to ask for just that many iterations",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _observed(
        self, X: ArrayLike, lengths: Lengths = None, states: ArrayLike | None = None
    ) -> Observed:
        frames = self._frames(X, fitting=True)
        if not len(frames):
            raise InputError("there is nothing to train on: X has no rows")
        data = Observed(frames, sequence_bounds(lengths, len(frames)))
        if states is None:
            return data
        choices = np.vstack([np.eye(self.n_components, dtype=bool), [True] * self.n_components])
        return data._replace(states=self._checked_states(states, len(frames)), choices=choices)

    def _store(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})
        self._start_monitor([])

    def _start_monitor(self, history: list[float]) -> None:
        self.monitor_ = ConvergenceMonitor(self.tol, self.n_iter, self.verbose)
        self.monitor_.history = history
        self.monitor_.iter = len(history)

    @property
    def n_features(self) -> Any:
        """The number of columns of X: as the emissions have it, or before that as it was set."""
        width = self._width(fitting=False) or vars(self).get("n_features")
        if width is None:
            raise AttributeError(f"this {type(self).__name__} has no n_features until it is fitted")
        return width

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        self.__dict__["n_features"] = count

    def _width(self, fitting: bool) -> int | None:
        """Return the number of columns that the emissions fix, unless they are to be guessed."""
        name = self.LETTERS[self._WIDTH_LETTER]
        if fitting and self._needs_guess(self._WIDTH_LETTER, name):
            return None
        shape = np.shape(getattr(self, name, 0))
        return shape[-1] if shape else None

    def _summarised(self, frames: Array) -> Any:
        """Whatever the first guess and the default priors need to know of the data."""

    def _guess_emissions(self, letters: set[str], data: Observed, summary: Any, rng: Any) -> None:
        raise NotImplementedError

    def _update_emissions(self, statistics: tuple[Array, ...], summary: Any) -> None:
        raise NotImplementedError

    def _needs_guess(self, letter: str, name: str) -> bool:
        if self._stored(name) is None:
            return True
        return letter in self.init_params and self._is_as_fitted(name)

    def _is_as_fitted(self, name: str) -> bool:
        """Tell whether a parameter is as the last fit left it, but for the order of the states.

        The emissions show that order, since no two states have the same.
        """
        fitted = vars(self).get("_fitted", {})
        if name not in fitted:
            return False
        present = self._copy_of(name)
        if same_values(present, fitted[name]):
            return True
        emissions = self.LETTERS[self._WIDTH_LETTER]
        if emissions not in fitted or present.shape != fitted[name].shape:
            return False
        order = order_of_states(self._copy_of(emissions), fitted[emissions])
        return order is not None and same_values(present, reordered(name, fitted[name], order))

    def _copy_of(self, name: str) -> Array:
        return np.array(self._stored(name), float)

    def _remember_fitted(self, letters: Container[str]) -> None:
        self._fitted = {
            name: self._copy_of(name) for letter, name in self.LETTERS.items() if letter in letters
        }

    def _guess(self, letters: set[str], data: Observed, summary: Any, rng: Any) -> None:
        # Half even and half random: EM is slow to raise a probability that starts near 0.
        count = self.n_components
        rows = (rng.dirichlet(np.ones(count), count + 1) + 1 / count) / 2
        if "s" in letters:
            self.startprob_ = rows[0]
        if "t" in letters:
            self.transmat_ = rows[1:]
        self._guess_emissions(letters, data, summary, rng)

    def _iterate(self, expect: Expect, summary: Any) -> None:
        monitor = self.monitor_
        monitor._reset()
        for _ in range(self.n_iter):
            expected = expect(self._family(), self._links())
            self._update_links(expected)
            self._update_emissions(expected.emissions, summary)
            monitor.report(expected.log_likelihood)
            if monitor.converged or monitor.iter == monitor.n_iter:
                break
        self._family()  # The last update is checked too.

    def _update_links(self, expected: Expectations) -> None:
        if "s" in self.params:
            self.startprob_ = self._posterior_mode("startprob_", expected.starts, keep_zeros=True)
        if "t" in self.params:
            self.transmat_ = self._posterior_mode(
                "transmat_", expected.transitions, keep_zeros=True
            )

    def _posterior_mode(self, name: str, counts: Array, keep_zeros: bool = False) -> Array:
        """Of probabilities under their Dirichlet prior."""
        previous = np.asarray(getattr(self, name), float)
        counts = np.maximum(self._prior(f"{name}prior", counts.shape) - 1 + counts, 0)
        return normalised(counts * (previous > 0) if keep_zeros else counts, previous)

    def _prior(self, name: str, shape: tuple[int, ...], default: ArrayLike = 1.0) -> Array:
        given = getattr(self, name, None)
        try:
            values = np.broadcast_to(np.asarray(default if given is None else given, float), shape)
        except ValueError:
            raise InputError(f"{name} must be a number, or fit the shape {shape}") from None
        if given is not None and not np.isfinite(given).all():
            raise InputError(f"{name} must be finite")
        return values

    def _checked_states(self, states: ArrayLike, frames: int) -> Array:
        values = np.nan_to_num(np.array(states, float).ravel(), nan=-1)
        if len(values) != frames:
            raise InputError(f"there are {len(values)} states for {frames} frames")
        for row in np.flatnonzero(
            (values % 1 != 0) | (values < -1) | (values >= self.n_components)
        ):
            raise InputError(
                f"states[{row}] is {values[row]:g}, not -1 or a state below {self.n_components}"
            )
        return np.asarray(values, np.int64)

    def save(self, path: FilePath) -> None:
        """Write one file that `zengo.load` reopens."""
        self._links(), self._family()
        given = self.get_params() | {name: getattr(self, name) for name in self.LETTERS.values()}
        given["random_state"] = (
            given["random_state"] if np.isscalar(given["random_state"]) else None
        )
        arrays = {name: np.asarray(value) for name, value in given.items() if np.ndim(value)}
        settings = modelfile.plain_settings({k: v for k, v in given.items() if k not in arrays})
        history = list(self.monitor_.history)
        config = {"class": type(self).__name__, "settings": settings, "history": history}
        modelfile.write(path, Contents("hmm", config, arrays))

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        names = cls.LETTERS.values()
        priors = {name: array for name, array in contents.arrays.items() if name not in names}
        model = cls(**contents.config["settings"], **priors)
        for name in names:
            setattr(model, name, contents.arrays[name])
        model._links(), model._family()
        model._remember_fitted(cls.LETTERS)
        model._start_monitor([*map(float, contents.config["history"])])
        return model
