"""Training by an online algorithm, and going on from there with new features and labels."""

import math
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, grown, segment_ids
from zengo.base.errors import InputError
from zengo.base.labels import Label
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.crf.model import CRFModel
from zengo.crf.online.epochs import EpochRunner
from zengo.crf.online.settings import OnlineSettings
from zengo.crf.online.updates import SCALE, STEP, new_counters
from zengo.crf.state_weights import StateWeights
from zengo.crf.training.design_matrix import TRAINING_DTYPE
from zengo.crf.training.feature_selection import FeatureCounts, FeatureSelection, SelectedFeatures
from zengo.crf.training.log import LogRecorder
from zengo.crf.training.shards import TrainingShard
from zengo.engine import make_transitions
from zengo.optim.lbfgs import Iteration

# A feature's key is the bytes of one int64, with its label in the low bits and its source above.
_LABEL_BITS = 16
_KEY_BYTES = 8

#: In `partial_fit`, l2sgd's rate falls as the root of the sequences seen, from about this many on.
_SEQUENCES_BEFORE_RATE_FALLS = 1000
#: A fitted model does not say how many sequences it saw, so it counts as this many.
_SEQUENCES_BEHIND_A_MODEL = 100_000

#: The attributes that earlier releases pickled under other names.
_RENAMED_ATTRIBUTES = {
    "_extras": "_auxiliary",
    "_running": "_counters",
    "_rate": "_learning_rate",
    "_sequences": "_sequences_seen",
    "_adopted": "_has_only_start_model",
}


class OnlineLearner:
    """The state of an online algorithm: every weight so far, its counters and its learning rate.

    Weights are found through a hash table of their features, so that a batch costs only as much as
    it touches. A feature is a *source* and a label. A state feature's source is its attribute's id,
    and a transition's is negative: see `_transition_source`.
    """

    def __init__(self, settings: OnlineSettings, start: CRFModel | None = None) -> None:
        self.settings = settings
        #: The caller adds a batch's new labels to these before it is learnt from.
        self.labels: list[Label] = []
        self._attributes = Vocabulary()
        # A feature's id is that of its key, and indexes the two arrays, which have room to grow.
        self._keys = Vocabulary()
        self._values = np.empty(0, TRAINING_DTYPE)
        self._auxiliary = np.empty(0, TRAINING_DTYPE)
        self._counters = new_counters()
        self._learning_rate = settings.calibration_eta
        self._sequences_seen = 0.0
        self._rng = np.random.default_rng(0)
        self._has_only_start_model = start is not None
        if start is not None:
            self._copy_weights(start)

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, _RENAMED_ATTRIBUTES.get(name, name), value)

    @property
    def n_weights(self) -> int:
        """The number of features that have a weight, even if that is 0."""
        return self._keys.size

    def fit(self, shard: TrainingShard, selection: FeatureSelection, recorder: LogRecorder) -> None:
        """Make shuffled passes over a training set, until the algorithm stops."""
        settings = self.settings
        runner, feature_ids = self._start_batch(shard, selection, recorder)
        if settings.algorithm == "l2sgd":
            sample = self._rng.permutation(runner.sequences)[: settings.calibration_samples]
            self._learning_rate = self._calibrate(runner, sample)

        losses: list[float] = []
        convergence = None
        while convergence is None and len(losses) < settings.max_epochs:
            order = self._rng.permutation(runner.sequences)
            losses.append(self._run_epoch(runner, feature_ids, order, len(losses) + 1, recorder))
            convergence = settings.convergence(losses, len(order))
        self._finish_batch(runner, feature_ids, convergence, recorder)

    def partial_fit(
        self, shard: TrainingShard, selection: FeatureSelection, recorder: LogRecorder
    ) -> None:
        """Make one pass over more sequences, in their order."""
        settings = self.settings
        if self._has_only_start_model:
            self._sequences_seen += _SEQUENCES_BEHIND_A_MODEL
        runner, feature_ids = self._start_batch(shard, selection, recorder)
        if settings.algorithm == "l2sgd":
            slowdown = math.sqrt(1 + self._sequences_seen / _SEQUENCES_BEFORE_RATE_FALLS)
            self._learning_rate = min(self._learning_rate, settings.calibration_eta / slowdown)

        loss = self._run_epoch(runner, feature_ids, runner.sequences, 1, recorder)
        convergence = settings.convergence([loss], len(runner.sequences))
        self._finish_batch(runner, feature_ids, convergence, recorder)

    def model(self) -> CRFModel:
        """Return the model of the weights so far."""
        return self._model_of(self._values[: self.n_weights], self._auxiliary[: self.n_weights])

    def _start_batch(
        self, shard: TrainingShard, selection: FeatureSelection, recorder: LogRecorder
    ) -> tuple[EpochRunner, Array]:
        """Return a batch laid out with the weights that it can touch, and their features' ids."""
        selected, feature_ids = self._select_features(shard, selection)
        values = self._values[feature_ids]
        runner = EpochRunner(shard, selected, values, self._auxiliary[feature_ids])
        recorder.record_features(self.n_weights)
        self._sequences_seen += len(runner.sequences)
        self._has_only_start_model = False
        return runner, feature_ids

    def _run_epoch(
        self,
        runner: EpochRunner,
        feature_ids: Array,
        order: Array,
        number: int,
        recorder: LogRecorder,
    ) -> float:
        """Make one pass, record it as the iteration with this number, and return its loss."""
        rule = self.settings.update_rule(self._sequences_seen, self._learning_rate)
        loss = runner.run_epoch(order, rule, self._counters)
        if not math.isfinite(loss):
            raise InputError("the weights overflowed; scale down the feature values")
        values = runner.weights.values
        iteration = Iteration(
            num=number,
            loss=loss,
            feature_norm=self._counters[SCALE] * math.sqrt(np.einsum("ij,ij", values, values)),
            error_norm=0.0,
            active_features=int(np.count_nonzero(values)),
            linesearch_trials=0,
            linesearch_step=0.0,
            weights=values,
        )
        recorder.record_iteration(iteration, lambda: self._model_during(runner, feature_ids))
        return loss

    def _finish_batch(
        self,
        runner: EpochRunner,
        feature_ids: Array,
        convergence: str | None,
        recorder: LogRecorder,
    ) -> None:
        """Take back the weights that a batch has changed."""
        if runner.rescaling != 1:
            self._values[: self.n_weights] *= runner.rescaling
        self._values[feature_ids], self._auxiliary[feature_ids] = runner.feature_weights()
        recorder.record_stop(convergence or "reached max_iterations")

    def _calibrate(self, runner: EpochRunner, sample: Array) -> float:
        """Return the initial learning rate that does best in one pass over a sample.

        Larger and larger rates are tried until one is no better than not learning at all, and then
        smaller and smaller ones.
        """
        settings = self.settings
        initial_values = runner.weights.values.copy()

        def loss_with(rate: float) -> float:
            rule = settings.update_rule(self._sequences_seen, rate)
            loss = runner.run_epoch(sample, rule, self._counters.copy())
            runner.weights.values[:] = initial_values
            runner.rescaling = 1.0
            return loss

        loss_without_learning = loss_with(0)
        candidates: dict[float, float] = {}  # The loss of each rate that is better than that.
        rate = settings.calibration_eta
        is_rising = True
        for _ in range(settings.calibration_max_trials):
            loss = loss_with(rate)
            if loss < loss_without_learning:
                candidates[rate] = loss
            elif is_rising:
                is_rising = False
                rate = settings.calibration_eta
            if len(candidates) >= settings.calibration_candidates:
                break
            if is_rising:
                rate *= settings.calibration_rate
            else:
                rate /= settings.calibration_rate
        return min(candidates, key=candidates.__getitem__, default=rate)

    def _model_during(self, runner: EpochRunner, feature_ids: Array) -> CRFModel:
        """Return the model that the current batch would leave if it ended now."""
        values = self._values[: self.n_weights] * TRAINING_DTYPE(runner.rescaling)
        auxiliary = self._auxiliary[: self.n_weights].copy()
        values[feature_ids], auxiliary[feature_ids] = runner.feature_weights()
        return self._model_of(values, auxiliary)

    def _model_of(self, stored_values: Array, auxiliary: Array) -> CRFModel:
        """Return a model of the weights that are not 0, once they are scaled and averaged."""
        values = stored_values * self._counters[SCALE]
        if self.settings.averages_weights:
            values -= auxiliary / self._counters[STEP]

        keys = self._keys.strings.data[: _KEY_BYTES * self.n_weights].view(np.int64)
        order = np.argsort(keys)
        order = order[values[order] != 0]
        sources, labels = np.divmod(keys[order], 1 << _LABEL_BITS)
        values = values[order]

        is_transition = sources < 0
        matrix = np.zeros((len(self.labels), len(self.labels)))
        previous = _transition_source(sources[is_transition])
        matrix[previous, labels[is_transition]] = values[is_transition]

        is_state = ~is_transition
        attribute_ids, weight_counts = np.unique(sources[is_state], return_counts=True)
        attributes = Vocabulary(self._attributes.strings.take(attribute_ids))
        weights = StateWeights(
            bounds=bounds_of(weight_counts),
            labels=labels[is_state].astype(np.int16),
            values=values[is_state],
        )
        return CRFModel(list(self.labels), attributes, weights, make_transitions(matrix))

    def _copy_weights(self, model: CRFModel) -> None:
        self.labels = list(model.labels)
        attribute_ids = self._attributes.add(model.attributes.strings)
        matrix = model.transitions.matrix
        feature_ids = self._add_features(
            attribute_ids[segment_ids(model.weights.bounds)], model.weights.labels, matrix != 0
        )
        self._values[feature_ids] = np.append(model.weights.values, matrix[matrix != 0])

    def _select_features(
        self, shard: TrainingShard, selection: FeatureSelection
    ) -> tuple[SelectedFeatures, Array]:
        """Return the features that a batch can touch, in its own attribute ids, and their ids here.

        They are those that the batch selects, and those that its attributes had already.
        """
        n_labels = len(self.labels)
        names = shard.state_features.names
        n_known_attributes = self._attributes.size
        attribute_ids = self._attributes.add(names)

        counts = FeatureCounts.of(shard.state_features, shard.gold)
        same_ids = np.arange(names.size, dtype=np.int32)
        counts = FeatureCounts.merged([(same_ids, counts)], names.size, selection)
        new = counts.select(np.ones((n_labels, n_labels), bool), selection)

        # The state features are united as the codes attribute · labels + label.
        codes = segment_ids(new.bounds) * n_labels + new.labels
        known = np.flatnonzero(attribute_ids < n_known_attributes)
        if len(known):
            rows, known_labels = np.nonzero(self._has_weight(attribute_ids[known]))
            codes = np.union1d(codes, known[rows] * n_labels + known_labels)
        attributes, labels = np.divmod(codes, n_labels)
        transitions = new.transitions | self._has_weight(_transition_source(np.arange(n_labels)))

        selected = SelectedFeatures(
            bounds=bounds_of(np.bincount(attributes, minlength=names.size)),
            labels=labels.astype(np.int16),
            transitions=transitions,
            counts=np.empty(0),  # Only L-BFGS reads them.
        )
        return selected, self._add_features(attribute_ids[attributes], labels, transitions)

    def _has_weight(self, sources: Array) -> Array:
        """Return whether each source has a weight for each label, shaped (sources, labels)."""
        n_labels = len(self.labels)
        keys = _keys_of(np.repeat(sources, n_labels), np.tile(np.arange(n_labels), len(sources)))
        return np.asarray(self._keys.find(keys) != ABSENT).reshape(-1, n_labels)

    def _add_features(self, attributes: Array, labels: Array, transitions: Array) -> Array:
        """Return the ids of some state features, and then of the transitions that a matrix marks.

        Those that are new get a weight of 0.
        """
        previous, following = np.nonzero(transitions)
        sources = np.append(attributes, _transition_source(previous))
        n_before = self.n_weights
        feature_ids = self._keys.add(_keys_of(sources, np.append(labels, following)))
        self._values = grown(self._values, self.n_weights)
        self._auxiliary = grown(self._auxiliary, self.n_weights)
        self._values[n_before : self.n_weights] = 0
        self._auxiliary[n_before : self.n_weights] = self.settings.initial_auxiliary
        return feature_ids


def _transition_source(previous_labels: Array) -> Array:
    """Return the source of the transitions from each label. The map is its own inverse."""
    return -1 - previous_labels


def _keys_of(sources: Array, labels: Array) -> Strings:
    codes = (sources.astype(np.int64) << _LABEL_BITS) + labels
    return Strings.packed(codes.view(np.uint8), _KEY_BYTES * np.arange(len(codes) + 1))
