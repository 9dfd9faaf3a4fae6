"""Chains under an automaton, as graphs whose states are a token and a state of the automaton.

An arc is a label at a token, read in some state. So several arcs share each of the chain's scores,
and the connections between arcs are the chain's own transitions.
"""

import numpy as np

from zengo.base.arrays import Array, bounds_of, segment_ends, segment_ids
from zengo.base.errors import InputError
from zengo.engine.automata.automaton import DEAD, Automaton
from zengo.engine.batches.chain_batch import TokenBatch
from zengo.engine.batches.graph_recursions import GraphRecursions
from zengo.engine.batches.layouts import ChainLayout, LayoutSelection, Shard
from zengo.engine.batches.structure_batch import CELLS_PER_SHARD
from zengo.engine.graph.graph import END, Graph
from zengo.engine.paths import PathIndices

#: The most arcs that one sequence may have: its tokens times the automaton's moves.
MOST_ARCS = 2**24


class ConstrainedLayout(ChainLayout):
    """The layout of some chains, with only the paths that an automaton accepts.

    An empty sequence has its one path regardless, so check that the automaton accepts those.
    """

    def __init__(self, chains: ChainLayout, automaton: Automaton) -> None:
        super().__init__(chains.bounds, chains.n_labels)
        self.automaton = automaton
        self._chains = chains
        # A move is a label that can be read in a state. They are listed by that state.
        self._sources, self._labels = np.nonzero(automaton.next_states.T != DEAD)
        self._targets = automaton.next_states[self._labels, self._sources]
        longest = int(np.diff(self.bounds).max(initial=0))
        if longest * self.n_moves > MOST_ARCS:
            raise InputError(
                f"{longest:,} tokens times the automaton's {self.n_moves:,} moves is past the "
                f"limit of {MOST_ARCS:,}"
            )

    @property
    def n_moves(self) -> int:
        """The number of arcs at each token."""
        return len(self._labels)

    def edge_rows(self, tokens: Array, previous_labels: Array) -> Array:
        return self._chains.edge_rows(tokens, previous_labels)

    def take(self, chosen: Array) -> LayoutSelection:
        selection = self._chains.take(chosen)
        assert isinstance(selection.layout, ChainLayout)
        return selection._replace(layout=ConstrainedLayout(selection.layout, self.automaton))

    def shard(self, first: int, stop: int, scores: Array, edge_scores: Array) -> Shard:
        first_token, stop_token = self.bounds[first], self.bounds[stop]
        bounds = self.bounds[first : stop + 1] - first_token
        cells = slice(first_token * self.n_labels, stop_token * self.n_labels)
        edge_rows, _ = self._chains.transitions_of(cells, edge_scores)

        # A graph lists its arcs by the state that they reach.
        move_of_arc = np.lexsort((self._labels, self._targets))
        tokens = np.arange(bounds[-1])[:, None]
        arcs = (first_token + tokens) * self.n_labels + self._labels[move_of_arc]
        arc_scores = scores.reshape(-1)[arcs]
        _, last_tokens = segment_ends(bounds)
        is_accepted = self.automaton.accepting[self._targets[move_of_arc]]
        arc_scores[last_tokens] += np.where(is_accepted, 0, -np.inf)

        # Each move has a junction to itself, and each earlier sequence adds one for its end.
        first_junctions = tokens * self.n_moves + segment_ids(bounds)[:, None]
        state_bounds, arc_bounds, junction_bounds = self._bounds_of_states(bounds)
        left = np.full(junction_bounds[-1], END)
        left[first_junctions + np.arange(self.n_moves)] = self._labels
        right = self.edge_rows(tokens + 1, self._labels[move_of_arc])
        graph = Graph(
            state_bounds=state_bounds,
            arc_bounds=arc_bounds,
            junction_bounds=junction_bounds,
            scores=arc_scores.ravel(),
            origin=(first_junctions + move_of_arc).ravel(),
            right=np.broadcast_to(right, arcs.shape).flatten(),
            state=segment_ids(junction_bounds),
            left=left,
            connections=edge_scores[edge_rows],
        )
        return Shard(slice(first, stop), arcs.ravel(), edge_rows, GraphRecursions(graph))

    def _bounds_of_states(self, bounds: Array) -> tuple[Array, Array, Array]:
        """Return a graph's `state_bounds`, `arc_bounds` and `junction_bounds`.

        A sequence has every state of the automaton before each token, and one more at its end,
        which all the arcs of its last token reach.
        """
        n_states = self.automaton.n_states
        state_bounds = bounds * n_states + np.arange(len(bounds))
        is_end = np.zeros(state_bounds[-1], bool)
        is_end[state_bounds[1:] - 1] = True

        arcs_before_token = np.tile(np.bincount(self._targets, minlength=n_states), (bounds[-1], 1))
        first_tokens, _ = segment_ends(bounds)
        arcs_before_token[first_tokens] = 0
        arc_counts, junction_counts = np.ones((2, len(is_end)), np.int64)
        arc_counts[~is_end] = arcs_before_token.ravel()
        arc_counts[is_end] = np.where(np.diff(bounds) > 0, self.n_moves, 0)
        moves_by_state = np.bincount(self._sources, minlength=n_states)
        junction_counts[~is_end] = np.tile(moves_by_state, bounds[-1])
        return state_bounds, bounds_of(arc_counts), bounds_of(junction_counts)


class ConstrainedBatch(TokenBatch):
    """A batch of chains under an automaton, on the general recursions."""

    layout: ConstrainedLayout

    def shards(self, cells: int = CELLS_PER_SHARD) -> list[tuple[int, int]]:
        arcs_per_score = self.layout.n_moves // self.n_labels + 1
        return super().shards(cells // arcs_per_score)

    def path_indices(self, labels: Array) -> PathIndices:
        is_accepted = self.layout.automaton.accepts(labels, self.bounds)
        return super().path_indices(labels)._replace(is_ruled_out=~is_accepted)
