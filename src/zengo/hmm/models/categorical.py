"""`CategoricalHMM`: each state emits one symbol."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.hmm.checks import checked_broadcast, checked_count_frames
from zengo.hmm.emissions.categorical import MISSING_SYMBOL, CategoricalEmissions
from zengo.hmm.inference import UNKNOWN_STATE, Observations
from zengo.hmm.models.base import BaseHMM
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.parameters import Seed
from zengo.hmm.probabilities import normalised, safe_log, with_dirichlet_prior

#: `emissionprob_` has at most this many cells (2 GiB), so that a stray huge symbol is an error.
_MAX_EMISSION_CELLS = 2**28
#: Beside the counts of labelled frames, a first guess's random counts are scaled down by this.
_RANDOM_COUNT_SCALE = 0.1


@with_shared_entries
class CategoricalHMM(BaseHMM[None]):
    """A hidden Markov model in which each state emits one of a finite set of symbols.

    `X` is one column of symbols, which are numbered from 0. NaN is a missing symbol.

    Parameters
    ----------
    {n_components}
    {transition_priors}
    emissionprob_prior : float or array-like of shape (n_components, n_features), default=1.0
        The Dirichlet prior on each row of `emissionprob_`.
    n_features : int, default=None
        The number of symbols. By default it is one more than the largest in the training data.
    {algorithm}
    {em_settings}
    params : str, default="ste"
        The letters of the parameters that EM updates: "s" for `startprob_`, "t" for `transmat_`
        and "e" for `emissionprob_`.
    init_params : str, default="ste"
    {init_params}
    {implementation}
    unknown : {"error", "missing"}, default="error"
        Whether a symbol that the model does not have is an error, or counts as missing.
    {n_init_and_n_jobs}

    Attributes
    ----------
    {attributes}
    emissionprob_ : ndarray of shape (n_components, n_features)
        The probability that each state emits each symbol.

    Examples
    --------
    A casino now and then swaps a fair coin for one that mostly gives heads (1).

    >>> from zengo import hmm
    >>> model = hmm.CategoricalHMM(n_components=2)
    >>> model.startprob_ = [0.5, 0.5]
    >>> model.transmat_ = [[0.9, 0.1], [0.1, 0.9]]
    >>> model.emissionprob_ = [[0.5, 0.5], [0.05, 0.95]]
    >>> tosses = [[0], [1], [0], [0], [1], [1], [1], [1], [1], [1]]
    >>> model.predict(tosses).tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 1, 1]
    """

    _PARAMETERS = BaseHMM._PARAMETERS | {"e": "emissionprob_"}
    _EMISSION_LETTER = "e"

    emissionprob_: Array

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Seed = None,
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
        super().__init__(
            n_components=n_components,
            startprob_prior=startprob_prior,
            transmat_prior=transmat_prior,
            algorithm=algorithm,
            random_state=random_state,
            n_iter=n_iter,
            tol=tol,
            verbose=verbose,
            params=params,
            init_params=init_params,
            implementation=implementation,
            n_init=n_init,
            n_jobs=n_jobs,
        )
        self.emissionprob_prior = emissionprob_prior
        self.n_features = n_features
        self.unknown = unknown

    @property  # type: ignore[override]
    def n_features(self) -> int | None:
        """The number of symbols, as it was set, or else as `emissionprob_` has it, or else None."""
        requested = self._requested_n_features()
        return self._emission_width() if requested is None else requested

    @n_features.setter
    def n_features(self, n_features: int | None) -> None:
        self.__dict__["n_features"] = n_features

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Earlier releases stored the number that a fit found as if it had been asked for.
        if self.__dict__.pop("_found_features", None) == self._requested_n_features():
            self.n_features = None

    def _emission_probabilities(self) -> Array:
        shape = (self.n_components, self._requested_n_features())
        return self._checked_probabilities("emissionprob_", shape)

    def _emissions(self) -> CategoricalEmissions:
        return CategoricalEmissions(safe_log(self._emission_probabilities()).T)

    def _checked_frames(self, X: ArrayLike) -> Array:
        return self._checked_symbols(X, self._emission_width())

    def _checked_training_frames(self, X: ArrayLike) -> Array:
        if self._needs_guess("e"):
            return self._checked_symbols(X, self._requested_n_features())
        return self._checked_frames(X)

    def _checked_symbols(self, X: ArrayLike, n_symbols: int | None) -> Array:
        """Return int64 symbols that are below `n_symbols` if that is known, or are missing."""
        symbols = _as_symbols(X)
        limit = n_symbols or self._max_symbols()
        if symbols.max(initial=0) >= limit:
            is_unknown = symbols >= limit
            policy = checked_choice("unknown", self.unknown, "error", "missing")
            if policy == "error" or not n_symbols:
                row = int(np.argmax(is_unknown))
                remedy = 'set n_features before fitting, or unknown="missing"'
                raise InputError(
                    f"row {row}: the symbol {symbols[row]:.0f} is not below {limit:,}; "
                    + (remedy if n_symbols else "that is the limit")
                )
            symbols = np.where(is_unknown, MISSING_SYMBOL, symbols.astype(float))
        return np.ascontiguousarray(symbols, np.int64)

    def _max_symbols(self) -> int:
        return _MAX_EMISSION_CELLS // self.n_components

    def _summarise(self, frames: Array) -> None:
        return None

    def _guess_emissions(
        self, letters: set[str], data: Observations, summary: None, rng: np.random.RandomState
    ) -> None:
        if "e" not in letters:
            return
        counts = rng.random_sample((self.n_components, self._n_symbols_to_learn(data.frames)))
        if data.states is not None:
            counts *= _RANDOM_COUNT_SCALE
            is_labelled = (data.states != UNKNOWN_STATE) & (data.frames != MISSING_SYMBOL)
            np.add.at(counts, (data.states[is_labelled], data.frames[is_labelled]), 1)
        self.emissionprob_ = normalised(counts, counts)

    def _n_symbols_to_learn(self, symbols: Array) -> int:
        requested = self._requested_n_features()
        if requested is not None:
            return checked_count("n_features", requested, most=self._max_symbols())
        n_symbols = int(symbols.max(initial=0)) + 1
        if self.unknown == "error":  # As in hmmlearn, an earlier fit's symbols stay valid.
            return max(n_symbols, self._emission_width() or 0)
        return n_symbols

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        if "e" not in self.params:
            return
        [by_symbol] = statistics
        counts = by_symbol.T
        prior = checked_broadcast("emissionprob_prior", self.emissionprob_prior, counts.shape)
        self.emissionprob_ = normalised(with_dirichlet_prior(counts, prior), self.emissionprob_)

    def _sample_frames(self, states: Array, rng: np.random.RandomState) -> Array:
        by_state = self._emission_probabilities()
        symbols = np.empty((len(states), 1), np.int64)
        for state in np.unique(states):
            rows = np.flatnonzero(states == state)
            probabilities = by_state[state] / by_state[state].sum()  # NumPy wants a closer sum.
            symbols[rows, 0] = rng.choice(len(probabilities), len(rows), p=probabilities)
        return symbols

    def _n_emission_parameters(self) -> int:
        return int(self._emission_probabilities().size - self.n_components)


def _as_symbols(X: ArrayLike) -> Array:
    """Return a flat array of whole numbers from 0, with `MISSING_SYMBOL` in place of NaN."""
    array = np.asarray(X)
    if array.ndim == 2 and len(array) == 1:  # hmmlearn also takes one sequence as a row.
        array = array.T
    if array.ndim not in (1, 2) or array.size != len(array):
        raise InputError(f"X must be one column of symbols, not of shape {array.shape}")
    if array.dtype.kind in "iu" and array.min(initial=0) >= 0:
        return array.ravel()
    return np.asarray(np.nan_to_num(checked_count_frames(array)[:, 0], nan=MISSING_SYMBOL))
