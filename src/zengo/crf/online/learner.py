"""Training by the online algorithms, and going on from there with new features and labels."""

import math
from dataclasses import dataclass

import numpy as np

from zengo.base.arrays import Array, bounds_of, grown, owners
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.sequences import Label
from zengo.base.settings import require_counts, require_positive
from zengo.base.simd import padded_rows, padded_width
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.crf.model import CRFModel, StateWeights
from zengo.crf.online import updates as online
from zengo.crf.online.updates import L2SGD, LOSS, SCALE, STEP, Corpus, Rule, Scratch, Weights
from zengo.crf.training.design_matrix import DTYPE, DesignMatrix
from zengo.crf.training.feature_selection import FeatureCounts, FeatureSelection, Support
from zengo.crf.training.log import TrainingLog
from zengo.crf.training.shards import TrainingShard
from zengo.engine import Links, Trellis
from zengo.optim.lbfgs import Iteration

#: Each algorithm, in the kernel's order, with the parameters that apply to it.
ALGORITHMS = {
    "l2sgd": (
        *("c2", "max_iterations", "period", "delta", "calibration_eta", "calibration_rate"),
        *("calibration_samples", "calibration_candidates", "calibration_max_trials"),
    ),
    "ap": ("max_iterations", "epsilon"),
    "pa": ("max_iterations", "epsilon", "pa_type", "c", "error_sensitive", "averaging"),
    "arow": ("max_iterations", "epsilon", "variance", "gamma"),
}
_LABEL_BITS = 16
#: In a stream, l2sgd's step falls as the root of the sequences seen, from about this many on; and
#: a fitted model, which does not say how many it saw, counts as that many.
_SETTLING, _BEHIND_A_MODEL = 1000, 100_000


def algorithm_named(name: str | None) -> str:
    """Return an algorithm's short name, from any of the names that CRFsuite knows it by."""
    spelt = str(name or "lbfgs").lower()
    usual = {"averaged-perceptron": "ap", "passive-aggressive": "pa"}.get(spelt, spelt)
    return checked_choice("algorithm", usual, "lbfgs", *ALGORITHMS)


@dataclass(frozen=True)
class OnlineSettings:
    """The names and defaults are CRFsuite's."""

    algorithm: str
    max_iterations: int | None = None
    epsilon: float = 0.0
    c2: float = 1.0
    period: int = 10
    delta: float = 1e-6
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_candidates: int = 10
    calibration_max_trials: int = 20
    pa_type: int = 1
    c: float = 1.0
    error_sensitive: bool = True
    averaging: bool = True
    variance: float = 1.0
    gamma: float = 1.0

    def __post_init__(self) -> None:
        some, any_count = (1, math.inf), (0, math.inf)
        require_counts(self, max_iterations=any_count, period=some, pa_type=(0, 2))
        require_counts(
            self, calibration_samples=some, calibration_candidates=some, calibration_max_trials=some
        )
        require_positive(self, "calibration_eta", "calibration_rate", "c", "variance", "gamma")
        for name in ("c2", "epsilon", "delta"):
            if not 0 <= getattr(self, name) < math.inf:
                raise InputError(f"{name} must be a finite number, at least 0")

    @property
    def epochs(self) -> int:
        """The greatest number of passes over the data."""
        return self.max_iterations or (1000 if self.algorithm == "l2sgd" else 100)

    def rule(self, sequences: float, rate: float) -> Rule:
        softness = self.gamma if self.algorithm == "arow" else (self.pa_type == 2) / (2 * self.c)
        most = self.c if self.algorithm == "pa" and self.pa_type == 1 else math.inf
        numbers = map(float, (rate, 2 * self.c2 / sequences, most, softness))
        return Rule._make(
            [[*ALGORITHMS].index(self.algorithm), *numbers, bool(self.error_sensitive)]
        )


class OnlineLearner:
    """Every weight so far, each under a key of its attribute and label, so that a batch costs
    only as much as it touches. A transition's attribute is minus one, less its first label."""

    def __init__(self, settings: OnlineSettings, start: CRFModel | None = None) -> None:
        self.settings, self.labels, self._attributes = settings, list[Label](), Vocabulary()
        self._keys = Vocabulary()
        self._values = np.empty(0, DTYPE)
        self._extras = np.empty(0, DTYPE)
        self._running, self._rate = np.array([1.0, 1, 0, 0]), settings.calibration_eta
        self._sequences, self._rng = 0.0, np.random.default_rng(0)
        self._adopted = start is not None
        if start is not None:
            self.labels, (bounds, labels, values) = [*start.labels], start.weights
            sources = self._attributes.add(start.attributes.strings)[owners(bounds)]
            before, after = np.nonzero(start.links.transitions)
            slots = self._slots(np.append(sources, -1 - before), np.append(labels, after))
            self._values[slots] = np.append(values, start.links.transitions[before, after])

    @property
    def size(self) -> int:
        return self._keys.size

    def learn(
        self, examples: TrainingShard, selection: FeatureSelection, log: TrainingLog, once: bool
    ) -> None:
        """Make one pass in the given order, or shuffled passes until the rule stops."""
        support, slots = self._support(examples, selection)
        run, settings = _Run(examples, support), self.settings
        log.prepared(self.size)
        self._sequences += np.count_nonzero(np.diff(examples.target.bounds))
        self._sequences += _BEHIND_A_MODEL * (once and self._adopted)
        self._adopted = False
        run.load(self._values[slots], self._extras[slots])
        sgd, order = settings.algorithm == "l2sgd", np.flatnonzero(np.diff(examples.target.bounds))
        if sgd and not once:
            self._rate = self._calibrated(
                run, self._rng.permutation(order)[: settings.calibration_samples]
            )
        elif sgd:
            settled = settings.calibration_eta / math.sqrt(1 + self._sequences / _SETTLING)
            self._rate = min(self._rate, settled)
        rule, losses = settings.rule(self._sequences, self._rate), list[float]()
        limit, reason = 1 if once else settings.epochs, ""
        while not reason:
            losses.append(
                run.epoch(order if once else self._rng.permutation(order), rule, self._running)
            )
            if not math.isfinite(losses[-1]):
                raise InputError("the weights overflowed; scale down the feature values")
            values = run.weights.values
            norm = self._running[SCALE] * math.sqrt(np.einsum("ij,ij", values, values))
            active = int(np.count_nonzero(values))
            iteration = Iteration(len(losses), losses[-1], norm, 0.0, active, 0, 0.0, values)
            log.record(iteration, lambda: self._model_during(run, slots))
            if (
                sgd
                and len(losses) > settings.period
                and losses[-1 - settings.period] - losses[-1] < settings.delta * losses[-1]
            ):
                reason = "converged: the objective improves by less than delta"
            elif not sgd and losses[-1] < settings.epsilon * len(order):
                reason = "converged: the loss is below epsilon"
            elif len(losses) >= limit:
                reason = "reached max_iterations"
        # The run's scale is for all weights, also those that it did not see.
        if run.rescaled != 1:
            self._values[: self.size] *= run.rescaled
        self._values[slots], self._extras[slots] = run.unload()
        log.stopped(reason)

    def model(self) -> CRFModel:
        """Return the model of the weights so far."""
        return self._model_of(self._values[: self.size], self._extras[: self.size])

    def _model_during(self, run: "_Run", slots: Array) -> CRFModel:
        """Return the model that `learn` would leave if it ended now."""
        values = self._values[: self.size] * DTYPE(run.rescaled)
        extras = self._extras[: self.size].copy()
        values[slots], extras[slots] = run.unload()
        return self._model_of(values, extras)

    def _model_of(self, unscaled: Array, extras: Array) -> CRFModel:
        settings, count = self.settings, len(self.labels)
        values = unscaled * self._running[SCALE]
        if settings.algorithm == "ap" or (settings.algorithm == "pa" and settings.averaging):
            values -= extras / self._running[STEP]
        keys = self._keys.strings.data[: 8 * self.size].view(np.int64)
        order = np.argsort(keys)
        order = order[values[order] != 0]
        sources, labels = np.divmod(keys[order], 1 << _LABEL_BITS)
        values = values[order]
        links = Links.free(count)
        states = sources >= 0
        links.transitions[-1 - sources[~states], labels[~states]] = values[~states]
        used, sizes = np.unique(sources[states], return_counts=True)
        weights = StateWeights(bounds_of(sizes), labels[states].astype(np.int16), values[states])
        return CRFModel(
            [*self.labels], Vocabulary(self._attributes.strings.take(used)), weights, links
        )

    def _slots(self, sources: Array, labels: Array) -> Array:
        old, slots = self.size, self._keys.add(_keys(sources, labels))
        self._values, self._extras = grown(self._values, self.size), grown(self._extras, self.size)
        self._values[old : self.size] = 0
        self._extras[old : self.size] = self.settings.variance * (self.settings.algorithm == "arow")
        return slots

    def _support(
        self, examples: TrainingShard, selection: FeatureSelection
    ) -> tuple[Support, Array]:
        """The weights that the batch's attributes had or now get, and the slot of each."""
        (features, names), target, count = examples.states, examples.target, len(self.labels)
        own, known = np.arange(names.size, dtype=np.int32), self._attributes.size
        ids = self._attributes.add(names)
        seen = FeatureCounts.merged(
            [(own, FeatureCounts.of(features, names.size, target.gold, target.choices))],
            names.size,
            selection,
        )
        support = seen.support(np.ones((count, count), bool), selection)

        def held(sources: Array) -> Array:
            keys = _keys(np.repeat(sources, count), np.tile(np.arange(count), len(sources)))
            return np.asarray(self._keys.find(keys) != ABSENT).reshape(-1, count)

        old = np.flatnonzero(ids < known)
        rows, columns = np.nonzero(held(ids[old]))
        codes = owners(support.bounds) * count + support.labels
        attributes, labels = np.divmod(
            np.union1d(codes, old[rows] * count + columns) if len(old) else codes, count
        )
        before, after = np.nonzero(transitions := support.transitions | held(-1 - np.arange(count)))
        slots = self._slots(np.append(ids[attributes], -1 - before), np.append(labels, after))
        bounds = bounds_of(np.bincount(attributes, minlength=names.size))
        return Support(bounds, labels.astype(np.int16), transitions, np.empty(0)), slots

    def _calibrated(self, run: "_Run", sample: Array) -> float:
        """The first step that does best on a sample: larger ones are tried until one is worse
        than no learning, and then smaller ones."""
        settings, start = self.settings, run.weights.values.copy()

        def loss(rate: float) -> float:
            found = run.epoch(sample, settings.rule(self._sequences, rate), self._running.copy())
            run.weights.values[:], run.rescaled = start, 1.0
            return found

        idle, trials, rate, rising = loss(0), dict[float, float](), settings.calibration_eta, True
        for _ in range(settings.calibration_max_trials):
            if (found := loss(rate)) < idle:
                trials[rate] = found
            if len(trials) >= settings.calibration_candidates:
                break
            if rising and rate not in trials:
                rate, rising = settings.calibration_eta, False
            rate = rate * settings.calibration_rate if rising else rate / settings.calibration_rate
        return min(trials, key=trials.__getitem__, default=rate)


def _keys(sources: Array, labels: Array) -> Strings:
    codes = (sources.astype(np.int64) << _LABEL_BITS) + labels
    return Strings.packed(codes.view(np.uint8), 8 * np.arange(len(codes) + 1))


class _Run:
    """A batch laid out for the kernel, with the weights of its support."""

    def __init__(self, examples: TrainingShard, support: Support) -> None:
        design = DesignMatrix(examples.states.features, support)
        bounds, gold, weights, _ = examples.target
        labels, entries, width = design.labels, design.entries, padded_width(design.labels, DTYPE)
        rare = entries.cells.searchsorted(bounds * width)
        self._corpus = Corpus(bounds, gold, weights, entries, rare, int(design.rows), labels)
        first_rare = (design.rows + labels) * width
        before, after = np.nonzero(support.transitions)
        #: Each weight of the support's place in the matrix; those of unused attributes have none.
        self._places = np.full(len(support.labels) + len(before), -1)
        self._places[design.used] = first_rare + np.arange(len(design.used))
        self._places[design.used[: len(design.row_cells)]] = design.row_cells
        self._places[len(support.labels) :] = (design.rows + before) * width + after
        rows = (first_rare + len(design.used)) // width + 1
        self.weights, self.rescaled = Weights(*(_zeros(rows, labels) for _ in range(3))), 1.0

        longest, into = int(np.diff(bounds).max()), _zeros(labels + 1, labels)
        most = int((2 * np.diff(entries.bounds[bounds]) + np.diff(rare)).max()) + 2 * longest
        tables = Trellis(np.zeros((labels, labels)), DTYPE).tables(bounds)
        scores, pairs, links = (_zeros(n, labels) for n in (longest, labels, labels))
        lists = np.zeros(rows * width, DTYPE), np.empty(most, np.int64), np.empty(most, DTYPE)
        self._room = Scratch(
            scores, pairs, links, into, tables, np.zeros(longest, gold.dtype), *lists
        )

    def load(self, values: Array, extras: Array) -> None:
        self._unused = values, extras
        for matrix, given in zip(self.weights, (values, extras, np.ones(len(values))), strict=True):
            matrix.ravel()[self._places[self._places >= 0]] = given[self._places >= 0]

    def unload(self) -> tuple[Array, Array]:
        values, extras = (x.ravel()[self._places] for x in self.weights[:2])
        placed = self._places >= 0
        return np.where(placed, values, self.rescaled * self._unused[0]), np.where(
            placed, extras, self._unused[1]
        )

    def epoch(self, order: Array, rule: Rule, running: Array) -> float:
        share, known, running[LOSS] = len(order) * rule.penalty / 2, math.nan, 0
        while len(order):
            order = order[
                online.learn(self._corpus, order, rule, self.weights, running, self._room, known) :
            ]
            if running[SCALE] < online.SMALLEST_SCALE:
                self.weights.values[:] *= running[SCALE]
                self.rescaled, running[SCALE], known = self.rescaled * running[SCALE], 1, math.nan
            elif len(order) and math.isnan(known := self._in_log_space(order[0], running[SCALE])):
                return math.nan
        if rule.algorithm != L2SGD:
            return float(running[LOSS])
        squares = np.einsum("ij,ij", self.weights.values, self.weights.values, dtype=float)
        return float(running[LOSS] + share * running[SCALE] ** 2 * squares)

    def _in_log_space(self, sequence: int, scale: float) -> float:
        """Put minus a sequence's marginals in the room, and give its log partition."""
        corpus, room = self._corpus, self._room
        bounds = corpus.bounds[sequence : sequence + 2] - corpus.bounds[sequence]
        scores = room.scores[: bounds[1], : corpus.labels].astype(float)
        links = scale * self.weights.values[corpus.first_link :][
            : corpus.labels, : corpus.labels
        ].astype(float)
        if not (np.isfinite(scores).all() and np.isfinite(links).all()):
            return math.nan
        [log_partition], pairs = Trellis(links).forward_backward(scores, bounds, scores, np.ones(1))
        room.scores[: len(scores), : corpus.labels] = -scores
        room.pairs[:, : corpus.labels] = -pairs
        return float(log_partition)


def _zeros(rows: int, labels: int) -> Array:
    matrix = padded_rows(rows, labels, DTYPE)
    matrix[:] = 0
    return matrix
