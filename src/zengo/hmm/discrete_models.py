"""Models of symbols and counts. Their parameters are hmmlearn's, and then `n_init` and `n_jobs`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.settings import require_counts
from zengo.hmm.discrete import MISSING, Categorical, Multinomial, Poisson
from zengo.hmm.em import Observed, logarithm, normalised
from zengo.hmm.fitting import BaseHMM
from zengo.hmm.frames import checked_counts

_MOST_EMISSIONS = 2**28


class CategoricalHMM(BaseHMM):
    """X is a column of symbols from 0. With `unknown="missing"`, one that the model does not have
    counts as missing, as NaN always does."""

    LETTERS = BaseHMM.LETTERS | {"e": "emissionprob_"}

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        unknown: str = "error",
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    @property
    def n_features(self) -> Any:
        """The number of symbols: as it was set, or else as `emissionprob_` has it, or else None."""
        asked = self._asked_features()
        return self._width(fitting=False) if asked is None else asked

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        self.__dict__["n_features"] = count

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Earlier releases stored the number that a fit found as if it had been asked for.
        if self.__dict__.pop("_found_features", None) == self._asked_features():
            self.n_features = None

    def _frames(self, X: ArrayLike, fitting: bool = False) -> Array:
        given = np.asarray(X)
        if given.ndim == 2 and len(given) == 1:  # hmmlearn also takes one sequence as a row.
            given = given.T
        if given.ndim not in (1, 2) or given.size != len(given):
            raise InputError(f"X must be one column of symbols, not of shape {given.shape}")
        whole = given.dtype.kind in "iu" and not (given.size and given.min() < 0)
        values = given.ravel() if whole else np.nan_to_num(checked_counts(given)[:, 0], nan=MISSING)
        guessing = fitting and self._needs_guess("e", "emissionprob_")
        count = self._asked_features() if guessing else np.shape(self.emissionprob_)[-1]
        limit = count or _MOST_EMISSIONS // self.n_components
        if values.max(initial=0) >= limit:
            if checked_choice("unknown", self.unknown, "error", "missing") == "error" or not count:
                row = int(np.argmax(values >= limit))
                hint = (
                    'set n_features before fitting, or unknown="missing"'
                    if count
                    else "that is the limit"
                )
                raise InputError(
                    f"row {row}: the symbol {values[row]:.0f} is not below {limit:,}; {hint}"
                )
            values = np.where(values >= limit, MISSING, values.astype(float))
        return np.ascontiguousarray(values, np.int64)

    def _asked_features(self) -> int | None:
        return vars(self).get("n_features")

    def _emissions(self) -> Array:
        return self._chances("emissionprob_", self.n_components, self._asked_features())

    def _family(self) -> Categorical:
        return Categorical(logarithm(self._emissions()).T)

    def _guess_emissions(self, letters: set[str], data: Observed, summary: None, rng: Any) -> None:
        if "e" in letters:
            require_counts(self, n_features=(1, _MOST_EMISSIONS // self.n_components))
            counts = rng.random_sample((self.n_components, self._symbols_to_learn(data.frames)))
            if data.states is not None:
                counts *= 0.1
                known = (data.states >= 0) & (data.frames != MISSING)
                np.add.at(counts, (data.states[known], data.frames[known]), 1)
            self.emissionprob_ = normalised(counts, counts)

    def _symbols_to_learn(self, frames: Array) -> int:
        needed = max(int(frames.max()), 0) + 1
        if self.unknown == "error":  # As in hmmlearn, an earlier fit's symbols stay valid.
            needed = max(needed, self._width(fitting=False) or 0)
        return self._asked_features() or needed

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        if "e" in self.params:
            self.emissionprob_ = self._posterior_mode("emissionprob_", statistics[0].T)

    def _emit(self, states: Array, rng: Any) -> Array:
        symbols, chances = np.empty((len(states), 1), np.int64), self._emissions()
        for state in np.unique(states):
            rows, own = np.flatnonzero(states == state), chances[state]
            symbols[rows, 0] = rng.choice(len(own), len(rows), p=own / own.sum())
        return symbols

    def _emission_freedom(self) -> int:
        return int(self._emissions().size - self.n_components)


def _first_rates(data: Observed, count: int, rng: Any) -> Array:
    """Each state's mean counts: near those of frames labelled with it, or else of a random few."""
    present = ~np.isnan(data.frames)
    counts = np.nan_to_num(data.frames)
    overall = (counts.sum(axis=0) + 1e-3) / np.maximum(present.sum(axis=0), 1)
    rates = []
    for state in range(count):
        labelled = np.flatnonzero(data.states is not None and data.states == state)
        rows = labelled if len(labelled) else rng.randint(len(counts), size=2)
        jitter = rng.uniform(0.25, 0.75, len(overall))
        rates.append(
            (counts[rows].sum(axis=0) + jitter * overall) / (present[rows].sum(axis=0) + 0.5)
        )
    return np.array(rates)


class MultinomialHMM(BaseHMM):
    """X has a row of counts for each frame. If `n_trials` is given, each must sum to it."""

    LETTERS = BaseHMM.LETTERS | {"e": "emissionprob_"}

    def __init__(
        self,
        n_components: int = 1,
        n_trials: ArrayLike | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        *,
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _frames(self, X: ArrayLike, fitting: bool = False) -> Array:
        width = self._width(fitting)
        is_column = width not in (None, 1) and np.shape(X)[1:] == (1,)
        frames = checked_counts(X, None if is_column else width)
        if is_column or (fitting and frames.shape[1] == 1):
            raise InputError(
                "MultinomialHMM needs a column of counts for each category, and X has only one; "
                "for a column of symbols use CategoricalHMM"
            )
        if fitting and self.n_trials is not None:
            totals = frames.sum(axis=1)
            for row in np.flatnonzero(np.abs(totals - self._prior("n_trials", totals.shape)) > 0):
                raise InputError(f"row {row} sums to {totals[row]:.0f}, which is not n_trials")
        return frames

    def _family(self) -> Multinomial:
        return Multinomial(self._chances("emissionprob_", self.n_components, None))

    def _guess_emissions(self, letters: set[str], data: Observed, summary: None, rng: Any) -> None:
        if "e" in letters:
            rates = _first_rates(data, self.n_components, rng)
            self.emissionprob_ = normalised(rates, rates)
        totals = np.unique(data.frames.sum(axis=1))
        if self.n_trials is None and len(totals) == 1 and np.isfinite(totals[0]):
            self._usual_trials = int(totals[0])

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        if "e" in self.params:
            self.emissionprob_ = normalised(statistics[0], self.emissionprob_)

    def _emit(self, states: Array, rng: Any) -> Array:
        trials = np.unique(
            vars(self).get("_usual_trials", []) if self.n_trials is None else self.n_trials
        )
        if len(trials) != 1:
            raise InputError("sampling needs n_trials to be one number")
        chances = normalised(np.asarray(self.emissionprob_, float), self.emissionprob_)
        return np.random.default_rng(rng.randint(2**31)).multinomial(trials[0], chances[states])

    def _emission_freedom(self) -> int:
        return int(np.size(self.emissionprob_) - self.n_components)


class PoissonHMM(BaseHMM):
    """X has a row of counts for each frame."""

    LETTERS = BaseHMM.LETTERS | {"l": "lambdas_"}
    _WIDTH_LETTER = "l"

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: Any = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: str = "log",
        *,
        n_init: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _frames(self, X: ArrayLike, fitting: bool = False) -> Array:
        return checked_counts(X, self._width(fitting))

    def _family(self) -> Poisson:
        rates = self._parameter("lambdas_", self.n_components, None)
        if rates.min() < 0:
            raise InputError("lambdas_ must be at least 0")
        return Poisson(rates)

    def _guess_emissions(self, letters: set[str], data: Observed, summary: None, rng: Any) -> None:
        if "l" in letters:
            self.lambdas_ = _first_rates(data, self.n_components, rng)

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        """As in hmmlearn, the prior is weighed against all the frames, not the state's own."""
        if "l" in self.params:
            sums, weights = statistics
            shape, rate = (self._prior(x, sums.shape) for x in ("lambdas_prior", "lambdas_weight"))
            frames, visited = weights.sum(axis=0), weights > 0
            means = sums / np.where(visited, weights, 1)
            kept = np.array(self.lambdas_, float)
            self.lambdas_ = np.divide(
                shape + frames * means, rate + frames, out=kept, where=visited
            )

    def _emit(self, states: Array, rng: Any) -> Array:
        return np.asarray(rng.poisson(np.asarray(self.lambdas_)[states]))

    def _emission_freedom(self) -> int:
        return int(np.size(self.lambdas_))
