"""What can be asked of an HMM, whatever its emissions."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from zengo.base.array_checks import checked_indices
from zengo.base.arrays import Array, followers
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.sequences import MOST_LABELS
from zengo.base.settings import require_counts
from zengo.base.shards import Workers
from zengo.base.simd import padded_rows
from zengo.engine import Chain, Links, filter_forward
from zengo.hmm.counting import Tally
from zengo.hmm.em import Family, Observed, Passes, logarithm
from zengo.hmm.frames import sequence_bounds

Lengths = ArrayLike | None


class Filtered(NamedTuple):
    posteriors: Array  # P(state | this frame and those before it)
    log_likelihoods: Array  # log P(frame | those before it)
    state: Array  # To resume from: the log probability of each state at the next frame.


class Queries(BaseEstimator):  # type: ignore[misc]
    """X is the frames of all sequences, stacked, and `lengths` says how many each has."""

    #: The letter that names each parameter in `params` and `init_params`.
    LETTERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}

    def score(self, X: ArrayLike, lengths: Lengths = None) -> float:
        """The log likelihood, which is -inf if the data is impossible."""
        with Workers(self.n_jobs) as workers:
            return self._passes(X, lengths, workers).log_likelihood()

    def score_samples(self, X: ArrayLike, lengths: Lengths = None) -> tuple[float, Array]:
        """The log likelihood, and each frame's posterior over the states."""
        with Workers(self.n_jobs) as workers:
            return self._passes(X, lengths, workers).posteriors()

    def predict_proba(self, X: ArrayLike, lengths: Lengths = None) -> Array:
        return self.score_samples(X, lengths)[1]

    def decode(
        self, X: ArrayLike, lengths: Lengths = None, algorithm: str | None = None
    ) -> tuple[float, Array]:
        """log P(states, X) and the states: the best path, or with "map" each frame's best."""
        with Workers(self.n_jobs) as workers:
            passes = self._passes(X, lengths, workers)
            if (
                checked_choice("algorithm", algorithm or self.algorithm, "viterbi", "map")
                == "viterbi"
            ):
                return passes.best_path()
            states, (scores, _, bounds) = passes.posteriors()[1].argmax(axis=1), passes.scores()
        later = followers(bounds)
        links = self._links().transitions[states[later - 1], states[later]]
        return float(scores[np.arange(len(states)), states].sum() + links.sum()), states

    def predict(self, X: ArrayLike, lengths: Lengths = None) -> Array:
        return self.decode(X, lengths)[1]

    def chain(self, X: ArrayLike, lengths: Lengths = None) -> Chain:
        """The distribution over state paths, for any of the engine's queries."""
        with Workers(self.n_jobs) as workers:
            scores, _, bounds = self._passes(X, lengths, workers).scores()
        given = None if lengths is None else np.diff(bounds)
        return Chain(
            scores[:, : self.n_components], self._links().transitions, given, n_jobs=self.n_jobs
        )

    def top(self, X: ArrayLike, k: int, lengths: Lengths = None) -> Any:
        """The k best `Path`s, each scored by log P(states, X); with lengths, of each sequence."""
        return self.chain(X, lengths).top(k)

    def sample_paths(
        self, X: ArrayLike, n: int = 1, lengths: Lengths = None, seed: int | None = None
    ) -> Any:
        """n `Path`s drawn from the posterior; with lengths, for each sequence."""
        return self.chain(X, lengths).sample(n, seed)

    def time_in(self, X: ArrayLike, state: ArrayLike, lengths: Lengths = None) -> Tally:
        """The number of frames spent in a state, or in any of several."""
        chain = self.chain(X, lengths)
        return Tally(chain, np.broadcast_to(self._marked(state), chain.batch.scores.shape))

    def switches(self, X: ArrayLike, lengths: Lengths = None) -> Tally:
        """The number of changes of state."""
        return Tally(self.chain(X, lengths), (0, 1 - np.eye(self.n_components)))

    def transitions(
        self, X: ArrayLike, source: ArrayLike, target: ArrayLike, lengths: Lengths = None
    ) -> Tally:
        """The number of times that the target, or one of several, follows the source."""
        return Tally(
            self.chain(X, lengths), (0, np.outer(self._marked(source), self._marked(target)))
        )

    def filter(self, X: ArrayLike, state: ArrayLike | None = None) -> Filtered:
        """The next frames of a stream. Pass the last result's `state` to go on from there."""
        links, frames = self._links(), self._frames(X)
        expected = links.start if state is None else np.asarray(state, float)
        if expected.shape != links.start.shape or not abs(np.exp(expected).sum() - 1) < 1e-4:
            raise InputError("state must be that of an earlier result of this model's filter")
        data, nothing = Observed(frames, np.array([0, len(frames)])), np.zeros(len(expected))
        scores = Passes(self._family(), links._replace(start=nothing), data, Workers(1)).scores()[0]
        result = Filtered(*filter_forward(scores, links.transitions, expected))
        for row in np.flatnonzero(result.log_likelihoods == -np.inf):
            raise InputError(f"row {row} is impossible after those before it: there is no path")
        return result

    def sample(
        self, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Array, Array]:
        """New frames, and their states."""
        rng = check_random_state(self.random_state if random_state is None else random_state)
        links = self._links()
        self._family()
        start = np.exp(links.start) if currstate is None else self._marked(currstate)
        thresholds = np.vstack([np.exp(links.transitions), start]).cumsum(axis=1)
        states = np.empty(checked_count("n_samples", n_samples, 0), np.int64)
        _walk(thresholds / thresholds[:, -1:], rng.random_sample(len(states)), states)
        return self._emit(states, rng), states

    def get_stationary_distribution(self) -> Array:
        """Return the share of its time that the chain spends in each state in the long run.

        If that depends on the start, it is from `startprob_`, or without one from an even start.
        """
        count = self.n_components
        start = np.full(count, 1 / count)
        if hasattr(self, "startprob_"):
            start = self._chances("startprob_", count)
        steps = (self._chances("transmat_", count, count) + np.eye(count)) / 2  # It has no cycles.
        for _ in range(80):
            steps = steps @ steps
            steps /= steps.sum(axis=1, keepdims=True)
        return np.asarray(start @ steps)

    def aic(self, X: ArrayLike, lengths: Lengths = None) -> float:
        return -2 * self.score(X, lengths) + 2 * self._degrees_of_freedom()

    def bic(self, X: ArrayLike, lengths: Lengths = None) -> float:
        return float(
            -2 * self.score(X, lengths) + np.log(len(self._frames(X))) * self._degrees_of_freedom()
        )

    def __sklearn_is_fitted__(self) -> bool:
        return all(self._stored(name) is not None for name in self.LETTERS.values())

    def _compute_log_likelihood(self, X: ArrayLike) -> Array:
        """Return log P(frame | state), shaped (frames, states), which hmmlearn's users read."""
        family = self._family()
        frames = self._frames(X)
        scores = padded_rows(len(frames), self.n_components, np.float64)
        family.fill(frames, scores)
        return scores[:, : self.n_components].copy()

    def _stored(self, name: str) -> Any:
        """Return a parameter in the form in which it is kept, or None if it is not set."""
        return getattr(self, name, None)

    def _frames(self, X: ArrayLike, fitting: bool = False) -> Array:
        """Checked, and as the family takes them."""
        raise NotImplementedError

    def _family(self) -> Family:
        """From the parameters as they now stand, checked."""
        raise NotImplementedError

    def _emit(self, states: Array, rng: Any) -> Array:
        raise NotImplementedError

    def _emission_freedom(self) -> int:
        raise NotImplementedError

    def _degrees_of_freedom(self) -> int:
        return int(self.n_components**2 - 1 + self._emission_freedom())

    def _passes(self, X: ArrayLike, lengths: Lengths, workers: Workers) -> Passes:
        links, family, frames = self._links(), self._family(), self._frames(X)
        return Passes(
            family, links, Observed(frames, sequence_bounds(lengths, len(frames))), workers
        )

    def _links(self) -> Links:
        require_counts(self, n_components=(1, MOST_LABELS))
        count = self.n_components
        start = self._chances("startprob_", count)
        transitions = self._chances("transmat_", count, count)
        return Links(logarithm(transitions), logarithm(start), np.zeros(count))

    def _parameter(self, name: str, *shape: int | None) -> Array:
        """None in the shape is any size."""
        given = self._required(name)
        values = np.asarray(given, float)
        if values.ndim != len(shape) or any(
            n not in (None, m) or not m for n, m in zip(shape, values.shape, strict=True)
        ):
            wanted = ", ".join(str(n or "n_features") for n in shape)
            raise InputError(f"{name} must have shape ({wanted}), not {values.shape}")
        if not np.isfinite(values).all():
            raise InputError(f"{name} must be finite")
        if not isinstance(given, np.ndarray):  # As in hmmlearn, lists are arrays once used.
            setattr(self, name, values)
        return values

    def _required(self, name: str) -> Any:
        given = self._stored(name)
        if given is None:
            raise NotFittedError(f"this {type(self).__name__} has no {name}; fit it, or set that")
        return given

    def _chances(self, name: str, *shape: int | None) -> Array:
        values = self._parameter(name, *shape)
        if values.min() < 0 or np.abs(values.sum(axis=-1) - 1).max() > 1.001e-5:
            raise InputError(f"{name} must sum to 1 along its last axis, and be at least 0")
        return values

    def _marked(self, states: ArrayLike) -> Array:
        marks = np.zeros(self.n_components)
        marks[checked_indices("state", np.atleast_1d(states), self.n_components)] = 1
        return marks


@kernel
def _walk(thresholds: Array, draws: Array, states: Array) -> None:
    """The last row of cumulative probabilities is the start's."""
    state = len(thresholds) - 1
    for t in range(len(states)):
        row, state = thresholds[state], 0
        while row[state] <= draws[t]:
            state += 1
        states[t] = state
