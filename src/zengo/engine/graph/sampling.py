"""Random paths through a `Graph`, by forward filtering and backward sampling."""

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.jit import kernel
from zengo.engine.graph.forward import ForwardTables, fill_predecessor_probabilities
from zengo.engine.graph.graph import END, Graph, arc_buffer, arcs_into
from zengo.engine.graph.posterior import Posterior
from zengo.engine.paths import Paths


def sample_paths(posterior: Posterior, n: int, rng: np.random.Generator) -> Paths:
    """Return n paths for each structure, all of which must have a path."""
    graph = posterior.graph
    # Each path has a slot as long as its structure's longest could be, and fills it from the end.
    most_steps = np.diff(graph.state_bounds) - 1
    slot_bounds = bounds_of(np.repeat(most_steps, n))
    slots = np.empty(slot_bounds[-1], np.int64)
    starts = slot_bounds[1:].copy()
    scores = np.zeros(len(starts))
    draws = rng.random(len(slots))
    _sample(graph, posterior.tables, n, draws, arc_buffer(graph), slots, starts, scores)
    lengths = slot_bounds[1:] - starts
    return Paths(
        arcs=slots[joined_ranges(starts, lengths)],
        bounds=bounds_of(lengths),
        scores=scores,
        structure_bounds=np.arange(posterior.size + 1) * n,
    )


@kernel
def _sample(
    graph: Graph,
    tables: ForwardTables,
    n: int,
    draws: Array,
    probabilities: Array,
    slots: Array,
    starts: Array,
    scores: Array,
) -> None:
    """Draw each path from its end backward, moving its entry in `starts` down as it grows."""
    for path in range(len(starts)):
        structure = path // n
        junction = graph.junction_bounds[graph.state_bounds[structure + 1]] - 1
        while graph.state[junction] != graph.state_bounds[structure]:
            starts[path] -= 1
            fill_predecessor_probabilities(graph, tables, junction, probabilities)
            # If rounding leaves some of the draw over, the last possible arc takes it.
            chosen = -1
            remainder = draws[starts[path]]
            for i, arc in enumerate(arcs_into(graph, graph.state[junction])):
                if probabilities[i] > 0 and remainder >= 0:
                    chosen = arc
                    remainder -= probabilities[i]
            slots[starts[path]] = chosen
            scores[path] += graph.scores[chosen]
            if graph.left[junction] != END:
                scores[path] += graph.connections[graph.right[chosen], graph.left[junction]]
            junction = graph.origin[chosen]
