"""Factor graphs: exact marginals beside pyAgrum and pgmpy, and belief propagation beside PGMax.

    python benchmarks/graphs.py [exact] [approximate]

It needs the extra `bench-graphs`. For exact marginals, zengo's time includes building and checking
its graph from a list of factors, and the peers' times start from models that are already built.
"""

import itertools
import logging
import sys
import time

import numpy as np
from harness import duration, heading, row, seconds, versus

import zengo
from zengo.engine import batch_of

rng = np.random.default_rng(0)
SWEEPS = 100


def random_model(cells, pairs, size, scale=0.5):
    """The sizes, and a factor on each variable and on each pair."""
    factors = [((cell,), rng.normal(size=size)) for cell in range(cells.size)]
    factors += [(pair, rng.normal(scale=scale, size=(size, size))) for pair in pairs]
    return [size] * cells.size, factors


def grid(n_rows, n_columns, size=2):
    cells = np.arange(n_rows * n_columns).reshape(n_rows, n_columns)
    pairs = [pair for line in (*cells, *cells.T) for pair in itertools.pairwise(line.tolist())]
    return random_model(cells, pairs, size)


def coupled_chains(length, size):
    """Three chains, each of which is tied to both of the others at every step."""
    cells = np.arange(3 * length).reshape(3, length)
    pairs = [pair for chain in cells for pair in itertools.pairwise(chain.tolist())]
    pairs += [pair for step in cells.T for pair in itertools.combinations(step.tolist(), 2)]
    return random_model(cells, pairs, size)


def zengo_marginals(sizes, factors):
    return lambda: zengo.FactorGraph(sizes, factors).marginals()


def in_range(sizes, factors):
    """The factors as weights whose product sums to 1, since the peers do not work in logarithms."""
    share = zengo.FactorGraph(sizes, factors).log_partition() / len(factors)
    return [(scope, np.exp(table - share)) for scope, table in factors]


def pyagrum_marginals(sizes, factors):
    import pyagrum

    field = pyagrum.MarkovRandomField()
    for variable, size in enumerate(sizes):
        field.add(pyagrum.RangeVariable(f"x{variable}", "", 0, size - 1))
    field.beginTopologyTransformation()
    for scope, weights in in_range(sizes, factors):
        # Its first variable changes fastest.
        field.addFactor([f"x{x}" for x in scope[::-1]]).fillWith(weights.ravel().tolist())
    field.endTopologyTransformation()

    def marginals():
        inference = pyagrum.ShaferShenoyMRFInference(field)
        inference.makeInference()
        return [inference.posterior(variable).toarray() for variable in range(len(sizes))]

    return marginals


def pgmpy_marginals(sizes, factors):
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.inference import BeliefPropagation
    from pgmpy.models import DiscreteMarkovNetwork

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    network = DiscreteMarkovNetwork([scope for scope, _ in factors if len(scope) == 2])
    # Its own order needs terabytes for three chains of 30, so it is given zengo's.
    order = batch_of(zengo.FactorGraph(sizes, factors)).layout.elimination.order[:-1]
    network.triangulate(order=order.tolist(), inplace=True)
    weighted = in_range(sizes, factors)
    network.add_factors(*(DiscreteFactor(scope, x.shape, x) for scope, x in weighted))

    def marginals():
        # Reading each variable off a calibrated clique is far quicker than a query for each.
        inference = BeliefPropagation(network)
        inference.calibrate()
        beliefs = {
            x: belief for belief in inference.get_clique_beliefs().values() for x in belief.scope()
        }
        results = []
        for variable in range(len(sizes)):
            others = [x for x in beliefs[variable].scope() if x != variable]
            values = beliefs[variable].marginalize(others, inplace=False).values
            results.append(values / values.sum())
        return results

    return marginals


def compare_exact(name, model, peer):
    ours, theirs = zengo_marginals(*model), peer(*model)
    started = time.perf_counter()
    result = theirs()
    spent = time.perf_counter() - started
    np.testing.assert_allclose(ours(), result, atol=1e-6)
    peer_time = spent if spent > 2 else seconds(theirs)
    row(name, peer.__name__.removesuffix("_marginals"), *versus(peer_time, seconds(ours)))


def exact():
    heading("all marginals", "peer", "its time", "zengo", "ratio")
    for size in (2, 4, 8):
        compare_exact(
            f"3 chains of 1,000, {size} values", coupled_chains(1000, size), pyagrum_marginals
        )
    compare_exact("8 x 50 grid", grid(8, 50), pyagrum_marginals)
    compare_exact("14 x 50 grid", grid(14, 50), pyagrum_marginals)
    # Its time grows with the square of the length, so it gets shorter chains.
    compare_exact("3 chains of 100, 4 values", coupled_chains(100, 4), pgmpy_marginals)
    compare_exact("8 x 50 grid", grid(8, 50), pgmpy_marginals)

    heading("length", "3 chains, 4 values", "8 rows")
    for length in (1000, 10_000):
        models = coupled_chains(length, 4), grid(8, length)
        row(f"{length:,}", *(duration(seconds(zengo_marginals(*model))) for model in models))


def pgmax_marginals(sizes, factors, sweeps, damping):
    import jax
    from pgmax import fgraph, fgroup, infer, vgroup

    variables = vgroup.NDVarArray(num_states=sizes[0], shape=(len(sizes),))
    graph = fgraph.FactorGraph(variable_groups=variables)
    evidence = np.array([table for _, table in factors[: len(sizes)]])
    pairs = factors[len(sizes) :]
    graph.add_factors(
        fgroup.PairwiseFactorGroup(
            variables_for_factors=[[variables[a], variables[b]] for (a, b), _ in pairs],
            log_potential_matrix=np.array([table for _, table in pairs]),
        )
    )
    propagation = infer.build_inferer(graph.bp_state, backend="bp")

    @jax.jit
    def solve(evidence):
        arrays = propagation.init(evidence_updates={variables: evidence})
        arrays = propagation.run(arrays, num_iters=sweeps, damping=damping, temperature=1.0)
        return infer.get_marginals(propagation.get_beliefs(arrays))[variables]

    return lambda: np.asarray(solve(evidence))


def fewest_sweeps(marginals_after, settled):
    """The first of some numbers of sweeps that brings every marginal within 1e-5 of its limit."""
    counts = (5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160)
    return next(n for n in counts if np.abs(marginals_after(n) - settled).max() < 1e-5)


def approximate():
    heading(
        "100 x 100 grid", "PGMax's sweeps, zengo's", "PGMax", "zengo", "ratio", "zengo's building"
    )
    for size in (2, 8):
        model = grid(100, 100, size)
        graph = zengo.FactorGraph(*model)
        building = duration(seconds(lambda model=model: zengo.FactorGraph(*model)))

        def ours(sweeps, graph=graph, damping=0.0):
            return graph.approximate(sweeps, tolerance=0, damping=damping).marginals()

        # Damping keeps zengo from settling exactly, and so from stopping early.
        theirs = seconds(pgmax_marginals(*model, SWEEPS, damping=0.5))
        times = versus(theirs, seconds(lambda: ours(SWEEPS, damping=0.5)))
        row(f"{size} values", f"{SWEEPS}, {SWEEPS}", *times, building)

        settled = np.array(ours(300))
        our_sweeps = fewest_sweeps(lambda n: np.array(ours(n)), settled)
        their_sweeps = fewest_sweeps(lambda n, m=model: pgmax_marginals(*m, n, 0.0)(), settled)
        theirs = seconds(pgmax_marginals(*model, their_sweeps, damping=0.0))
        times = versus(theirs, seconds(lambda n=our_sweeps: ours(n)))
        row(f"{size} values, to within 1e-5", f"{their_sweeps}, {our_sweeps}", *times, building)


if __name__ == "__main__":
    for part in (exact, approximate):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
