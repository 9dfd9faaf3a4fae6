"""`PoissonHMM`: each state emits counts at rates of its own."""

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.hmm.checks import checked_broadcast, checked_count_frames
from zengo.hmm.emissions.counts import PoissonEmissions
from zengo.hmm.inference import Observations
from zengo.hmm.initialisation import initial_rates
from zengo.hmm.models.base import BaseHMM
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.parameters import Seed


@with_shared_entries
class PoissonHMM(BaseHMM[None]):
    """A hidden Markov model in which each state emits independent Poisson counts.

    `X` has a row of counts for each frame. NaN is a missing count.

    Parameters
    ----------
    {n_components}
    {transition_priors}
    lambdas_prior : float or array-like of shape (n_components, n_features), default=0.0
        The shape of the gamma prior on `lambdas_`, which acts as a number of extra events.
    lambdas_weight : float or array-like of shape (n_components, n_features), default=0.0
        The rate of that prior, which acts as a number of extra frames.
    {algorithm}
    {em_settings}
    params : str, default="stl"
        The letters of the parameters that EM updates: "s" for `startprob_`, "t" for `transmat_`
        and "l" for `lambdas_`.
    init_params : str, default="stl"
    {init_params}
    {implementation}
    {n_init_and_n_jobs}

    Attributes
    ----------
    {attributes}
    lambdas_ : ndarray of shape (n_components, n_features)
        Each state's mean count of each feature.

    Examples
    --------
    >>> from zengo import hmm
    >>> events_a_day = [[1], [0], [2], [1], [19], [22], [20], [19], [1], [1]]
    >>> model = hmm.PoissonHMM(n_components=2, n_iter=50, random_state=0).fit(events_a_day)
    >>> sorted(model.lambdas_.round(1).ravel().tolist())
    [1.0, 20.0]
    >>> round(model.switches(events_a_day).mean, 2)
    2.0
    """

    _PARAMETERS = BaseHMM._PARAMETERS | {"l": "lambdas_"}
    _EMISSION_LETTER = "l"

    lambdas_: Array

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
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
        self.lambdas_prior = lambdas_prior
        self.lambdas_weight = lambdas_weight

    def _emissions(self) -> PoissonEmissions:
        rates = self._checked_parameter("lambdas_", (self.n_components, None))
        if rates.min() < 0:
            raise InputError("lambdas_ must be at least 0")
        return PoissonEmissions(rates)

    def _checked_frames(self, X: ArrayLike) -> Array:
        return checked_count_frames(X, self._emission_width())

    def _checked_training_frames(self, X: ArrayLike) -> Array:
        return checked_count_frames(X, self._training_width())

    def _summarise(self, frames: Array) -> None:
        return None

    def _guess_emissions(
        self, letters: set[str], data: Observations, summary: None, rng: np.random.RandomState
    ) -> None:
        if "l" in letters:
            self.lambdas_ = initial_rates(data, self.n_components, rng)

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        if "l" not in self.params:
            return
        total_counts, frames_by_state = statistics
        prior_counts = checked_broadcast("lambdas_prior", self.lambdas_prior, total_counts.shape)
        prior_frames = checked_broadcast("lambdas_weight", self.lambdas_weight, total_counts.shape)
        is_visited = frames_by_state > 0
        mean_counts = total_counts / np.where(is_visited, frames_by_state, 1)
        # As in hmmlearn, the prior is weighed against all the frames, and not the state's own.
        n_frames = frames_by_state.sum(axis=0)
        self.lambdas_ = np.divide(
            prior_counts + n_frames * mean_counts,
            prior_frames + n_frames,
            out=np.array(self.lambdas_, float),
            where=is_visited,
        )

    def _sample_frames(self, states: Array, rng: np.random.RandomState) -> Array:
        return np.asarray(rng.poisson(np.asarray(self.lambdas_)[states]))

    def _n_emission_parameters(self) -> int:
        return int(np.size(self.lambdas_))
