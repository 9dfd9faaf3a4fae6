"""`MultinomialHMM`: each state emits the counts of some categories over a number of trials."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.modelfile import Contents
from zengo.hmm.checks import checked_broadcast, checked_count_frames
from zengo.hmm.emissions.counts import MultinomialEmissions
from zengo.hmm.inference import Observations
from zengo.hmm.initialisation import initial_rates
from zengo.hmm.models.base import BaseHMM
from zengo.hmm.models.docstrings import with_shared_entries
from zengo.hmm.models.parameters import Seed
from zengo.hmm.probabilities import normalised

_ONE_COLUMN = (
    "MultinomialHMM needs a column of counts for each category, and X has only one; "
    "for a column of symbols use CategoricalHMM"
)


@with_shared_entries
class MultinomialHMM(BaseHMM[None]):
    """A hidden Markov model in which each state emits counts from a multinomial distribution.

    `X` has a row of counts for each frame, with a column for each category. NaN is a missing
    count. For one symbol a frame, use `CategoricalHMM`.

    Parameters
    ----------
    {n_components}
    n_trials : int or array-like of shape (n_samples,), default=None
        What each row of the training data must sum to. By default rows may have any sums. `sample`
        needs one number: this, or the sum that all the training rows had.
    {transition_priors}
    {algorithm}
    {em_settings}
    params : str, default="ste"
        The letters of the parameters that EM updates: "s" for `startprob_`, "t" for `transmat_`
        and "e" for `emissionprob_`.
    init_params : str, default="ste"
    {init_params}
    {implementation}
    {n_init_and_n_jobs}

    Attributes
    ----------
    {attributes}
    emissionprob_ : ndarray of shape (n_components, n_features)
        In each state, the probability that one trial falls in each category.

    Examples
    --------
    Each frame counts the words of one sentence. Two of the sentences have a known topic.

    >>> from zengo import hmm
    >>> X = [[5, 1, 0], [4, 2, 0], [0, 1, 5], [0, 2, 4]]
    >>> model = hmm.MultinomialHMM(n_components=2, random_state=0)
    >>> model = model.fit(X, states=[0, None, None, 1])
    >>> model.emissionprob_.round(2).tolist()
    [[0.75, 0.25, 0.0], [0.0, 0.25, 0.75]]
    """

    _PARAMETERS = BaseHMM._PARAMETERS | {"e": "emissionprob_"}
    _EMISSION_LETTER = "e"

    emissionprob_: Array
    #: The sum that every row of the training data had, if there was one.
    _fitted_n_trials: int | None = None

    def __init__(
        self,
        n_components: int = 1,
        n_trials: ArrayLike | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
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
        self.n_trials = n_trials

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_usual_trials" in state:  # Released pickles use this name.
            self._fitted_n_trials = self.__dict__.pop("_usual_trials")

    def _extra_config(self) -> dict[str, Any]:
        return {"fitted_n_trials": self._fitted_n_trials}

    @classmethod
    def _from_contents(cls, contents: Contents) -> Self:
        model = super()._from_contents(contents)
        n_trials = contents.config.get("fitted_n_trials")
        if n_trials is not None:
            model._fitted_n_trials = checked_count("fitted_n_trials", n_trials, least=0)
        return model

    def _emissions(self) -> MultinomialEmissions:
        shape = (self.n_components, None)
        return MultinomialEmissions(self._checked_probabilities("emissionprob_", shape))

    def _checked_frames(self, X: ArrayLike) -> Array:
        return _checked_category_counts(X, self._emission_width())

    def _checked_training_frames(self, X: ArrayLike) -> Array:
        frames = _checked_category_counts(X, self._training_width())
        if frames.shape[1] == 1:
            raise InputError(_ONE_COLUMN)
        if self.n_trials is not None:
            totals = frames.sum(axis=1)
            n_trials = checked_broadcast("n_trials", self.n_trials, totals.shape)
            is_wrong = (totals != n_trials) & ~np.isnan(totals)
            if is_wrong.any():
                row = int(np.argmax(is_wrong))
                raise InputError(f"row {row} sums to {totals[row]:.0f}, which is not n_trials")
        return frames

    def _summarise(self, frames: Array) -> None:
        return None

    def _guess_emissions(
        self, letters: set[str], data: Observations, summary: None, rng: np.random.RandomState
    ) -> None:
        if "e" in letters:
            rates = initial_rates(data, self.n_components, rng)
            self.emissionprob_ = normalised(rates, rates)
        totals = np.unique(data.frames.sum(axis=1))
        has_one_total = len(totals) == 1 and np.isfinite(totals[0])
        self._fitted_n_trials = int(totals[0]) if has_one_total else None

    def _update_emissions(self, statistics: tuple[Array, ...], summary: None) -> None:
        if "e" in self.params:
            [counts] = statistics
            self.emissionprob_ = normalised(counts, self.emissionprob_)

    def _sample_frames(self, states: Array, rng: np.random.RandomState) -> Array:
        n_trials = self._fitted_n_trials if self.n_trials is None else self.n_trials
        if n_trials is None or len(np.unique(n_trials)) != 1:
            raise InputError("sampling needs n_trials to be one number")
        probabilities = normalised(np.asarray(self.emissionprob_, float), self.emissionprob_)
        # Unlike a `RandomState`, a `Generator` takes a row of probabilities for each draw.
        generator = np.random.default_rng(rng.randint(2**31))
        return generator.multinomial(np.ravel(n_trials)[0], probabilities[states])

    def _n_emission_parameters(self) -> int:
        return int(np.size(self.emissionprob_) - self.n_components)


def _checked_category_counts(X: ArrayLike, n_categories: int | None) -> Array:
    """Return frames of counts. One column, where there should be more, is probably symbols."""
    if n_categories not in (None, 1) and np.shape(X)[1:] == (1,):
        raise InputError(_ONE_COLUMN)
    return checked_count_frames(X, n_categories)
