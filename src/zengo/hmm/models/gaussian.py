"""`GaussianHMM`: each state emits from one Gaussian."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.hmm.checks import checked_broadcast
from zengo.hmm.emissions.gaussian import GaussianMoments, Gaussians
from zengo.hmm.inference import Observations
from zengo.hmm.initialisation import DataSummary
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.gaussian_base import (
    BaseGaussianHMM,
    CovarianceEstimate,
    GaussianParameters,
    frames_per_matrix,
)
from zengo.hmm.models.parameters import Seed

#: A tied matrix is shared by all the states, each of which is a mixture of one.
_TIED_AXES = (0, 1)
#: hmmlearn divides a sum of squares by at least this many frames.
_MIN_DENOMINATOR = 1e-5


@with_shared_entries
class GaussianHMM(BaseGaussianHMM):
    """A hidden Markov model in which each state emits from one Gaussian.

    `X` has a row of real numbers for each frame. NaN is a missing value. The fitted parameters are
    the attributes below, and the property `covars_`.

    Parameters
    ----------
    {n_components}
    covariance_type : {"spherical", "diag", "full", "tied"}, default="diag"
        Whether each state has one variance, a variance for each feature or a whole matrix, or all
        the states share one matrix.
    {min_covar}
    {transition_priors}
    means_prior : float or array-like of shape (n_components, n_features), default=0
        The centre of the normal prior on `means_`.
    means_weight : float or array-like of shape (n_components, n_features), default=0
        How many frames that prior counts as.
    covars_prior : float or array-like, default=None
        What the prior on `covars_` adds to each state's sums of squares. It must broadcast to
        (n_components, n_features), or for "full" and "tied" to the matrices. By default it is a
        hundredth of the data's variance within a state, on the diagonal.
    covars_weight : float, default=1
        The degrees of freedom of that prior. What they exceed 1 by, or for matrices `n_features`,
        counts as extra frames.
    {algorithm}
    {em_settings}
    params : str, default="stmc"
        The letters of the parameters that EM updates: "s" for `startprob_`, "t" for `transmat_`,
        "m" for `means_` and "c" for `covars_`.
    init_params : str, default="stmc"
    {init_params}
    {implementation}
    {n_init_and_n_jobs}

    Attributes
    ----------
    {attributes}
    means_ : ndarray of shape (n_components, n_features)
        Each state's mean.

    Examples
    --------
    >>> import numpy as np
    >>> from zengo import hmm
    >>> levels = np.repeat([0.0, 5.0, 0.0], 100)
    >>> X = np.random.default_rng(0).normal(levels, 0.5)[:, None]
    >>> model = hmm.GaussianHMM(n_components=2, random_state=0).fit(X)
    >>> round(float(np.ptp(model.means_)))
    5
    >>> (np.flatnonzero(np.diff(model.predict(X))) + 1).tolist()
    [100, 200]
    """

    #: As in hmmlearn, whose users read and write it, this holds `covars_` in the compact form.
    _covars_: Array

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike | None = None,
        covars_weight: float = 1,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 1e-2,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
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
        self.covariance_type = covariance_type
        self.min_covar = min_covar
        self.means_prior = means_prior
        self.means_weight = means_weight
        self.covars_prior = covars_prior
        self.covars_weight = covars_weight

    @property
    def covars_(self) -> Array:
        """Each state's covariance matrix, shaped (n_components, n_features, n_features).

        It may be set in that shape, or in the compact shape of the `covariance_type`:

        - "spherical": (n_components,)
        - "diag": (n_components, n_features)
        - "tied": (n_features, n_features)
        """
        covariance_type = self._covariance_type
        compact = covariance_type.compact(self._covars_, self.n_components)
        return covariance_type.state_matrices(compact, self.n_components, self._known_n_features())

    @covars_.setter
    def covars_(self, covariances: ArrayLike) -> None:
        covariance_type = self._covariance_type
        compact = covariance_type.compact(covariances, self.n_components).copy()
        # Making Gaussians, with any means, checks that the covariances are positive definite.
        broadcast = covariance_type.broadcast_form(compact)
        any_means = np.zeros((self.n_components, 1, broadcast.shape[-1]))
        covariance_type.gaussians(any_means, broadcast)
        self._covars_ = compact

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_covariances" in state:  # Earlier releases kept the broadcast form.
            self._store_covariances(self.__dict__.pop("_covariances"))
            with suppress(KeyError, InputError):  # They remembered a fit's as whole matrices.
                fitted = state["_fitted"]
                fitted["covars_"] = self._covariance_type.compact(
                    fitted["covars_"], self.n_components
                )

    def _stored(self, name: str) -> Any:
        return super()._stored("_covars_" if name == "covars_" else name)

    def _store_covariances(self, covariances: Array) -> None:
        """Set the covariances from their broadcast form, unchecked."""
        n_features = self._known_n_features() or 1
        self._covars_ = self._covariance_type.compact_form(covariances, n_features)

    def _gaussian_parameters(self) -> GaussianParameters:
        covariance_type = self._covariance_type
        means = self._checked_parameter("means_", (self.n_components, None))
        compact = covariance_type.compact(self._required("covars_"), self.n_components)
        covariances = covariance_type.broadcast_form(compact)
        n_features = means.shape[1]
        if not covariance_type.fits(covariances, n_features):
            name = covariance_type.name
            raise InputError(f"covars_ does not fit {name} covariances of {n_features} dimensions")
        return GaussianParameters(means[:, None], covariances)

    def _mixture_weights(self) -> Array:
        return np.ones((self.n_components, 1))

    def _emissions(self) -> Gaussians:
        return self._covariance_type.gaussians(*self._gaussian_parameters())

    def _guess_emissions(
        self,
        letters: set[str],
        data: Observations,
        summary: DataSummary,
        rng: np.random.RandomState,
    ) -> None:
        if "m" in letters:
            self.means_ = summary.initial_means(data, self.n_components, n_mix=1, rng=rng)[:, 0]
        if "c" in letters:
            self.covars_ = np.stack([self._initial_covariance(summary)] * self.n_components)

    def _update_emissions(self, statistics: tuple[Array, ...], summary: DataSummary) -> None:
        shape = np.shape(self.means_)
        prior_means = checked_broadcast("means_prior", self.means_prior, shape)
        prior_weights = checked_broadcast("means_weight", self.means_weight, shape)
        moments = self._moments_by_state(statistics)
        update = self._mean_update(moments, prior_means[:, None], prior_weights[:, None])
        if "c" in self.params:
            scatter = self._scatter_about_new_means(moments, update.shifts) + update.prior_scatter
            moments = moments._replace(scatter=scatter)
            if self._covariance_type.has_matrices:
                estimate = self._estimate_matrices(moments, summary)
            else:
                estimate = self._estimate_variances(moments, summary)
            self._store_covariances(self._new_covariances(estimate, summary))
        self.means_ = update.means[:, 0]

    def _scatter_about_new_means(self, moments: GaussianMoments, shifts: Array) -> Array:
        """Return Σ p (v - shift)(v - shift)ᵀ from the moments of v, which is x - the old mean."""
        outer = self._covariance_type.outer
        shifted_sums = moments.sums - moments.weights * shifts
        return np.asarray(
            moments.scatter - outer(moments.sums, shifts) - outer(shifts, shifted_sums)
        )

    def _estimate_matrices(
        self, moments: GaussianMoments, summary: DataSummary
    ) -> CovarianceEstimate:
        """Return the estimate in which each matrix, shared or not, has the prior once."""
        scatter = self._covariance_type.pool(moments.scatter, _TIED_AXES)
        n_frames = self._covariance_type.pool(frames_per_matrix(moments), _TIED_AXES)
        prior_frames = max(self.covars_weight - scatter.shape[-1], 0)
        return CovarianceEstimate(
            numerator=scatter + self._prior_scatter(scatter, summary),
            denominator=n_frames + prior_frames,
            n_frames=n_frames,
        )

    def _estimate_variances(
        self, moments: GaussianMoments, summary: DataSummary
    ) -> CovarianceEstimate:
        """Return the estimate in which each feature has the prior once, even in a sphere."""
        pool = self._covariance_type.pool
        scatter = moments.scatter + self._prior_scatter(moments.scatter, summary)
        prior_frames = max(self.covars_weight - 1, 0)
        denominator = np.maximum(moments.weights + prior_frames, _MIN_DENOMINATOR)
        return CovarianceEstimate(
            numerator=pool(scatter, _TIED_AXES),
            denominator=pool(denominator, _TIED_AXES),
            n_frames=pool(moments.weights, _TIED_AXES),
        )

    def _prior_scatter(self, scatter: Array, summary: DataSummary) -> Array:
        """Return `covars_prior`, shaped like this scatter."""
        default = self._default_covariance_prior(summary)
        prior = checked_broadcast("covars_prior", self.covars_prior, scatter[:, 0].shape, default)
        return prior[:, None]
