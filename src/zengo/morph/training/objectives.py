"""The losses that training minimises, and their gradients, summed over shards of lattices.

The negative log likelihood is log Z of all the arcs less log Z of the gold ones, since a gold word
may have several arcs that fit it equally well.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.parallel import Workers, shard_ranges
from zengo.engine import Lattice, batch_of, with_scores
from zengo.morph.dictionary.features import FieldNames
from zengo.morph.evaluation.gold import GoldCorpus
from zengo.morph.search.searcher import Searcher
from zengo.morph.training.entries import TrainingEntries
from zengo.morph.training.features import CostFeatures
from zengo.morph.training.lattices import CorpusArcs, corpus_lattices
from zengo.optim.lbfgs import LbfgsResult, LbfgsSettings, Reporter, minimise
from zengo.spans.expected import expected_f

_ARCS_PER_SHARD = 1 << 15
#: A connection is packed into one number as left id · _ID_LIMIT + right id.
_ID_LIMIT = 1 << 16
_F_TOLERANCE = 1e-5
#: L-BFGS takes a weight's natural size to be (1 + its feature's count in gold paths) to this.
_SCALE_POWER = -0.25


class _LatticeShard:
    """The lattices of some sentences, each with an arc for BOS before it and one for EOS after.

    Its losses take the scores of the whole problem, and give the gradient of those that it uses.
    """

    def __init__(self, arcs: CorpusArcs, text_ends: Array, entries: TrainingEntries) -> None:
        self._sentences = np.unique(arcs.sentences)
        arcs = _with_edge_arcs(arcs, self._sentences, text_ends, entries.edge_entry)
        self._is_gold = arcs.is_gold.astype(float)
        self._is_word = (arcs.entries != entries.edge_entry).astype(float)
        #: The entries that it uses.
        self.entries, self._entry_of_arc = np.unique(arcs.entries, return_inverse=True)

        # The engine's matrix of connections has only the ids that occur, as [right, left].
        arc_left_ids = entries.left.of_entries[arcs.entries]
        arc_right_ids = entries.right.of_entries[arcs.entries]
        left_ids, left_contexts = np.unique(arc_left_ids, return_inverse=True)
        right_ids, right_contexts = np.unique(arc_right_ids, return_inverse=True)
        self._matrix_shape = len(right_ids), len(left_ids)
        self._lattice = Lattice(
            arcs.sources,
            arcs.targets,
            np.zeros(len(arcs.entries)),
            left_contexts,
            right_contexts,
            np.zeros(self._matrix_shape),
            np.bincount(self._sentences.searchsorted(arcs.sentences)),
            n_jobs=1,
        )
        connection_marginals = self._lattice.transition_marginals()
        assert connection_marginals is not None
        self._used_cells = np.flatnonzero(connection_marginals)
        rows, columns = np.divmod(self._used_cells, len(left_ids))
        #: The connections that some path takes, packed.
        self.connections = left_ids[columns] * _ID_LIMIT + right_ids[rows]
        #: Where its entries, and then its connections, lie among the problem's scores.
        self.score_indices = np.empty(0, np.int64)

    def locate_scores(self, all_entries: Array, all_connections: Array) -> None:
        """Set `score_indices`, given all that the problem scores, in order."""
        self.score_indices = np.append(
            all_entries.searchsorted(self.entries),
            len(all_entries) + all_connections.searchsorted(self.connections),
        )

    def log_partition(self, scores: Array) -> tuple[float, Array]:
        """Return the sum of the sentences' log Z, and its gradient."""
        batch = batch_of(self._scored(scores))
        result = batch.forward_backward(np.ones(batch.size))
        gradient = self._score_gradient(result.marginals[:, 0], result.edge_marginals)
        return float(result.log_partitions.sum()), gradient

    def expected_errors(self, sentence_lengths: Array, scores: Array) -> tuple[float, Array]:
        """Return Σ 2 · gold words · (1 - expected F), about the errors made, and its gradient."""
        n_gold_words = sentence_lengths[self._sentences]
        f_measures, gradient = expected_f(
            self._scored(scores),
            self._is_gold,
            self._is_word,
            n_gold_words,
            tolerance=_F_TOLERANCE,
            gradient=-2.0 * n_gold_words,
        )
        assert gradient.connections is not None
        loss = float(2 * n_gold_words @ (1 - f_measures))
        return loss, self._score_gradient(gradient.scores, gradient.connections)

    def _scored(self, scores: Array) -> Lattice:
        used_scores = scores[self.score_indices]
        connection_scores = np.zeros(self._matrix_shape)
        connection_scores.ravel()[self._used_cells] = used_scores[len(self.entries) :]
        return with_scores(self._lattice, used_scores[self._entry_of_arc, None], connection_scores)

    def _score_gradient(self, arc_gradient: Array, matrix_gradient: Array) -> Array:
        entry_gradient = np.bincount(self._entry_of_arc, arc_gradient)
        return np.append(entry_gradient, matrix_gradient.ravel()[self._used_cells])


def _with_edge_arcs(
    arcs: CorpusArcs, sentences: Array, text_ends: Array, edge_entry: int
) -> CorpusArcs:
    """Add the arcs of BOS and EOS, and sort each sentence's arcs by their targets.

    Every state moves up by one, to make room for BOS.
    """
    entries = np.full(len(sentences), edge_entry)
    is_gold = np.zeros(len(sentences), bool)
    starts = np.zeros(len(sentences), int)
    ends = text_ends[sentences] + 1
    words = arcs._replace(sources=arcs.sources + 1, targets=arcs.targets + 1)
    bos = CorpusArcs(sentences, starts, starts + 1, entries, is_gold)
    eos = CorpusArcs(sentences, ends, ends + 1, entries, is_gold)
    joined = CorpusArcs.join([words, bos, eos])
    return joined.take(np.lexsort((joined.targets, joined.sentences)))


class LossTerm(NamedTuple):
    """One shard's part of a loss."""

    #: A function that takes all the scores, and returns a value and its gradient for those at
    #: `score_indices`.
    evaluate: Callable[[Array], tuple[float, Array]]
    score_indices: Array
    sign: int = 1


class CostProblem:
    """A corpus's lattices and features, ready to be fitted again and again."""

    def __init__(
        self,
        searcher: Searcher,
        names: FieldNames,
        gold: GoldCorpus,
        from_scratch: bool,
        workers: Workers,
    ) -> None:
        self._workers = workers
        self._sentence_lengths = np.diff(gold.bounds)
        arcs, new_entries = corpus_lattices(searcher, names, gold, workers)
        self.n_new_entries = new_entries.size

        entries = TrainingEntries(searcher.dictionary, new_entries, names, from_scratch)
        text_ends = gold.ends[gold.bounds[1:] - 1]
        self._all_shards = self._shards_of(arcs, text_ends, entries)
        self._gold_shards = self._shards_of(arcs.take(arcs.is_gold), text_ends, entries)

        shards = self._all_shards + self._gold_shards
        used_entries = np.unique(np.concatenate([shard.entries for shard in shards]))
        used_connections = np.unique(np.concatenate([shard.connections for shard in shards]))
        for shard in shards:
            shard.locate_scores(used_entries, used_connections)
        left_ids, right_ids = np.divmod(used_connections, _ID_LIMIT)
        self.features = CostFeatures(entries, used_entries, left_ids, right_ids)

        gold_terms = _log_partition_terms(self._gold_shards, sign=1)
        _, gold_counts = self.loss(gold_terms, np.zeros(self.features.n_weights))
        self._weight_scales = (1 + gold_counts) ** _SCALE_POWER

    def likelihood_terms(self) -> list[LossTerm]:
        """Return the terms of the negative log likelihood."""
        all_paths = _log_partition_terms(self._all_shards, sign=1)
        return all_paths + _log_partition_terms(self._gold_shards, sign=-1)

    def expected_error_terms(self) -> list[LossTerm]:
        """Return the terms of the loss that falls as the expected word F-measure rises."""
        return [
            LossTerm(partial(shard.expected_errors, self._sentence_lengths), shard.score_indices)
            for shard in self._all_shards
        ]

    def loss(self, terms: list[LossTerm], weights: Array) -> tuple[float, Array]:
        """Return the sum of some terms at these weights, and its gradient."""
        scores = self.features.base_scores + self.features.matrix @ weights
        loss = 0.0
        score_gradient = np.zeros(len(scores))
        results = self._workers.stream(lambda term: term.evaluate(scores), terms)
        for term, (value, gradient) in zip(terms, results, strict=True):
            loss += term.sign * value
            score_gradient[term.score_indices] += term.sign * gradient
        return loss, score_gradient @ self.features.matrix

    def fit(
        self,
        terms: list[LossTerm],
        settings: LbfgsSettings,
        report: Reporter,
        start: Array,
        centre: Array,
    ) -> LbfgsResult:
        """Minimise a loss from `start`. The penalties apply to the distance from `centre`."""

        def objective(change: Array, gradient: Array) -> float:
            loss, loss_gradient = self.loss(terms, centre + change)
            gradient += loss_gradient
            return loss

        scales = self._weight_scales
        result = minimise(objective, start - centre, scales, settings, self._workers, report)
        return result._replace(weights=centre + result.weights)

    def _shards_of(
        self, arcs: CorpusArcs, text_ends: Array, entries: TrainingEntries
    ) -> list[_LatticeShard]:
        bounds = bounds_of(np.bincount(arcs.sentences))
        sentence_ranges = shard_ranges(bounds, _ARCS_PER_SHARD)
        parts = [arcs.take(slice(bounds[first], bounds[end])) for first, end in sentence_ranges]
        return self._workers.map(lambda part: _LatticeShard(part, text_ends, entries), parts)


def _log_partition_terms(shards: list[_LatticeShard], sign: int) -> list[LossTerm]:
    return [LossTerm(shard.log_partition, shard.score_indices, sign) for shard in shards]
