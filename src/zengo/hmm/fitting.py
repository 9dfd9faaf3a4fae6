"""`BaseHMM`: the one EM loop, and the model file."""

import copy
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from zengo.base import modelfile
from zengo.base.arrays import Array
from zengo.base.errors import InputError, checked_choice
from zengo.base.modelfile import Contents, FilePath
from zengo.base.sequences import MOST_LABELS
from zengo.base.settings import require_counts
from zengo.base.shards import workers_for
from zengo.engine.checks import checked_bounds
from zengo.engine.links import Links
from zengo.hmm.em import Expectations, Family, Observed, Passes, normalised
from zengo.hmm.parts import Parts
from zengo.hmm.queries import Lengths, Queries


@dataclass
class Monitor:
    """`history` has the log likelihood before each iteration's update."""

    tol: float
    n_iter: int
    verbose: bool = False
    history: list[float] = field(default_factory=list)

    @property
    def iter(self) -> int:
        return len(self.history)

    @property
    def converged(self) -> bool:
        """Whether the last gain was below `tol`; not whether `n_iter` was reached."""
        return self.iter > 1 and self.history[-1] - self.history[-2] < self.tol

    def report(self, log_likelihood: float) -> None:
        gain = log_likelihood - self.history[-1] if self.history else math.nan
        self.history.append(log_likelihood)
        if self.verbose:
            print(f"{self.iter:>10} {log_likelihood:>16.8f} {gain:>+16.8f}", file=sys.stderr)


class BaseHMM(Queries):
    def fit(
        self,
        X: Any,
        lengths: Lengths = None,
        *,
        states: ArrayLike | None = None,
        client: Any = None,
    ) -> Self:
        """By EM. `states` gives each frame's state where it is known, and -1 or None elsewhere.

        Parameters that you have set are the start. Others that `init_params` names are guessed,
        `n_init` times, and the run that ends with the highest likelihood is kept.

        X may instead be functions that each give a part: X, (X, lengths) or (X, lengths, states).
        A Dask `client` calls them on its workers.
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
            rng = check_random_state(self.random_state)
            summary = self._summarised(data.frames)
            runs = []
            for _ in range(self.n_init if letters else 1):
                run = copy.copy(self)  # A fit that fails leaves this model as it was.
                run._guess(letters, data, summary, rng)
                run._iterate(expect, summary)
                runs.append(
                    (self.n_init > 1 and expect(run._family(), run._links()).log_likelihood, run)
                )
        self.__dict__.update(vars(max(runs, key=lambda pair: pair[0])[1]))
        self._fitted = {name: np.array(getattr(self, name)) for name in self.LETTERS.values()}
        return self

    def _observed(
        self, X: ArrayLike, lengths: Lengths = None, states: ArrayLike | None = None
    ) -> Observed:
        frames = self._frames(X, fitting=True)
        if not len(frames):
            raise InputError("there is nothing to train on: X has no rows")
        data = Observed(frames, checked_bounds(lengths, len(frames)))
        if states is None:
            return data
        choices = np.vstack([np.eye(self.n_components, dtype=bool), [True] * self.n_components])
        return data._replace(states=self._checked_states(states, len(frames)), choices=choices)

    def _store(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _width(self, fitting: bool, letter: str) -> int | None:
        """The number of columns that a parameter fixes, unless it is about to be guessed."""
        name = self.LETTERS[letter]
        shape = (
            () if fitting and self._needs_guess(letter, name) else np.shape(getattr(self, name, 0))
        )
        return shape[-1] if shape else None

    def _summarised(self, frames: Array) -> Any:
        """Whatever the first guess and the default priors need to know of the data."""

    def _guess_emissions(self, letters: set[str], data: Observed, summary: Any, rng: Any) -> None:
        raise NotImplementedError

    def _update_emissions(self, statistics: tuple[Array, ...], summary: Any) -> None:
        raise NotImplementedError

    def _needs_guess(self, letter: str, name: str) -> bool:
        if not hasattr(self, name):
            return True
        return letter in self.init_params and np.array_equal(
            getattr(self, name), vars(self).get("_fitted", {}).get(name, ())
        )

    def _guess(self, letters: set[str], data: Observed, summary: Any, rng: Any) -> None:
        # Half even and half random: EM is slow to raise a probability that starts near 0.
        count = self.n_components
        rows = (rng.dirichlet(np.ones(count), count + 1) + 1 / count) / 2
        if "s" in letters:
            self.startprob_ = rows[0]
        if "t" in letters:
            self.transmat_ = rows[1:]
        self._guess_emissions(letters, data, summary, rng)

    def _iterate(self, expect: Callable[[Family, Links], Expectations], summary: Any) -> None:
        self.monitor_ = Monitor(self.tol, self.n_iter, self.verbose)
        while self.monitor_.iter < self.n_iter and not self.monitor_.converged:
            expected = expect(self._family(), self._links())
            self._update_links(expected)
            self._update_emissions(expected.emissions, summary)
            self.monitor_.report(expected.log_likelihood)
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
        history = self.monitor_.history if hasattr(self, "monitor_") else []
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
        model._fitted = {name: np.array(getattr(model, name)) for name in names}
        model.monitor_ = Monitor(
            model.tol, model.n_iter, model.verbose, [*map(float, contents.config["history"])]
        )
        return model
