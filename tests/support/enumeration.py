"""Small random structures, with every path listed: the truth that the laws rest on."""

import itertools
import math
import re
from string import ascii_lowercase

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from zengo import Chain, FactorGraph, Lattice

N_RIGHT_IDS = 2
N_LEFT_IDS = 3
#: A longer random pattern may have too many states.
LONGEST_PATTERN = 30


def end_to_end(tables):
    """Return a factor graph's tables as one flat array."""
    return np.concatenate([[], *map(np.ravel, tables)])


def assert_gradient(gradient, expected, atol=1e-10):
    """Assert that a `Gradient` has just the arrays of a dictionary, and that they are close."""
    arrays = {name: array for name, array in gradient._asdict().items() if array is not None}
    if "factors" in arrays:
        assert np.array_equal(end_to_end(arrays.pop("factors")), gradient.scores)
    assert arrays.keys() == expected.keys()
    for name, array in arrays.items():
        assert array.shape == expected[name].shape
        assert_allclose(array, expected[name], atol=atol, rtol=0)


class Case:
    """A structure with all of its paths.

    `arrays` are its scores by name, and `build(**arrays)` makes it. Row p of `uses[name]` counts
    how often path p uses each of those scores, so any additive function is a matrix product.
    `edge_name` names the transitions or connections, if there are any.

    `steps`, `uses`, `scores` and the probabilities `p` are kept only for the possible paths.
    """

    #: Whether ties go to the lowest step, from the last one backward.
    has_tie_rule = True

    def __init__(self, arrays, build, steps, uses, edge_name):
        self.arrays = arrays
        self.build = build
        self.edge_name = edge_name
        self.structure = build(**arrays)
        self._all_steps = steps
        self._all_uses = uses

        is_possible = np.isfinite(_totals(arrays, uses))
        self.steps = list(itertools.compress(steps, is_possible))
        self.uses = {name: counts[is_possible] for name, counts in uses.items()}
        self.scores = _totals(arrays, self.uses)
        self.log_partition = logsumexp(self.scores) if self.steps else -np.inf
        self.p = np.exp(self.scores - self.log_partition)

    def __repr__(self):
        shapes = {name: array.shape for name, array in self.arrays.items()}
        return f"Case({shapes}, {len(self.steps)} paths)"

    def function(self, draw, on_edges):
        """Return an additive function whose values `draw(shape)` gives, and each path's total."""
        names = ["scores", self.edge_name] if on_edges and self.edge_name else ["scores"]
        values = {name: draw(self.arrays[name].shape).astype(float) for name in names}
        f = tuple(values.values()) if len(values) == 2 else values["scores"]
        return f, _totals(values, self.uses)

    def marginals(self):
        """Return the structure's marginals, shaped like `arrays["scores"]`."""
        return self.structure.marginals()

    def weighted_uses(self, weights):
        """Return the uses of each score, summed over the paths with these weights."""
        return {
            name: (weights @ self.uses[name]).reshape(array.shape)
            for name, array in self.arrays.items()
        }

    def gradient_of_mean(self, values):
        """Return d E[h] / d score, which is Cov(h, that score's uses), for h given on each path."""
        return self.weighted_uses(self.p * (values - self.p @ values))

    def map_scores(self, change):
        """Return the same structure with `change(array)` in place of each array of scores."""
        arrays = {name: change(array) for name, array in self.arrays.items()}
        return type(self)(arrays, self.build, self._all_steps, self._all_uses, self.edge_name)


class FactorCase(Case):
    """A factor graph, whose `arrays["scores"]` are its tables laid end to end."""

    has_tie_rule = False

    def function(self, draw, on_edges):
        f, totals = super().function(draw, on_edges)
        return self.build.tables(f), totals

    def marginals(self):
        return end_to_end(self.structure.factor_marginals())


class FactorShapes:
    """The variables and the scopes of a factor graph. Calling it with scores builds the graph."""

    def __init__(self, sizes, scopes):
        self.sizes = sizes
        self.scopes = scopes
        self.shapes = [tuple(sizes[variable] for variable in scope) for scope in scopes]
        self.bounds = np.cumsum([0, *map(math.prod, self.shapes)])

    def tables(self, flat):
        extents = zip(itertools.pairwise(self.bounds), self.shapes, strict=True)
        return [flat[first:stop].reshape(shape) for (first, stop), shape in extents]

    def __call__(self, scores):
        return FactorGraph(self.sizes, zip(self.scopes, self.tables(scores), strict=True))


def _totals(arrays, uses):
    """Return each path's sum over some arrays. An infinite value counts only where it is used."""
    return sum(
        (np.where(uses[name] > 0, array.ravel(), 0) * uses[name]).sum(axis=1)
        for name, array in arrays.items()
    )


def random_scores(rng, scale, tied, forbidden):
    """Return a function that draws scores of a shape. A share `forbidden` of them are -inf."""

    def draw_scores(*shape):
        values = rng.integers(-1, 2, shape) if tied else rng.normal(size=shape)
        return np.where(rng.random(shape) < forbidden, -np.inf, values * float(scale))

    return draw_scores


def chain_case(arrays):
    """Return the case of the `Chain` that has these keyword arguments."""
    length, n_labels = arrays["scores"].shape
    paths = list(itertools.product(range(n_labels), repeat=length))
    uses = {name: np.zeros((len(paths), *array.shape)) for name, array in arrays.items()}
    for number, path in enumerate(paths):
        uses["scores"][number, range(length), path] = 1
        for t in range(1, length):
            tables = uses["transitions"][number]
            table = tables[t] if tables.ndim == 3 else tables
            table[path[t - 1], path[t]] += 1
        if "start" in arrays and path:
            uses["start"][number, path[0]] = 1
        if "end" in arrays and path:
            uses["end"][number, path[-1]] = 1
    flat_uses = {name: counts.reshape(len(paths), -1) for name, counts in uses.items()}
    return Case(arrays, Chain, paths, flat_uses, "transitions")


def random_chain(rng, draw_scores):
    """Return a chain whose labels fill less than one vector, or more than one or two."""
    n_labels = rng.choice([1, 2, 3, 3, 4, 9, 17])
    longest = {4: 3, 9: 2, 17: 2}.get(n_labels, 5)  # So that there are few enough paths to list.
    length = rng.integers(0, longest + 1)
    is_per_position = n_labels < 5 and rng.random() < 0.3
    shape = (length, n_labels, n_labels) if is_per_position else (n_labels, n_labels)
    arrays = {"scores": draw_scores(length, n_labels), "transitions": draw_scores(*shape)}
    for name in ("start", "end"):
        if rng.random() < 0.5:
            arrays[name] = draw_scores(n_labels)
    return chain_case(arrays)


class ConstrainedCase(Case):
    """A chain under a pattern."""

    has_tie_rule = False


def random_pattern(rng, letters, depth=1):
    """Return a regular expression over letters that Python's `re` reads in the same way."""

    def atom():
        if depth and rng.random() < 0.3:
            return f"({random_pattern(rng, letters, depth - 1)})"
        first, second = rng.choice(list(letters), 2)
        return rng.choice([first, first, ".", f"[{first}{second}]", f"[^{first}]"])

    def sequence():
        repeats = rng.choice(["", "", "*", "*", "+", "?", "{2}", "{,2}", "{1,3}", "{2,}"], 3)
        return "".join(atom() + repeat for repeat in repeats[: rng.integers(1, 4)])

    return "|".join(sequence() for _ in range(rng.integers(1, 3)))


def constrained_case(chain, pattern):
    """Return the case of a chain whose labels, as letters, must match a pattern."""
    letters = ascii_lowercase[: chain.arrays["scores"].shape[1]]
    texts = ["".join(letters[label] for label in path) for path in chain._all_steps]
    matches = np.array([re.fullmatch(pattern, text) is not None for text in texts])
    return ConstrainedCase(
        chain.arrays,
        lambda **arrays: Chain(**arrays).constrained(pattern, letters),
        list(itertools.compress(chain._all_steps, matches)),
        {name: counts[matches] for name, counts in chain._all_uses.items()},
        chain.edge_name,
    )


def random_constrained_chain(rng, draw_scores):
    """Return a chain under a random pattern, which may leave it no path."""
    chain = random_chain(rng, draw_scores)
    length, n_labels = chain.arrays["scores"].shape
    pattern = random_pattern(rng, ascii_lowercase[:n_labels])
    while len(pattern) > LONGEST_PATTERN:
        pattern = random_pattern(rng, ascii_lowercase[:n_labels])
    # An empty sequence that does not match is refused at once.
    return constrained_case(chain, pattern if length else f"({pattern})?")


def random_lattice(rng, draw_scores):
    """Return a lattice whose arcs are in no order, and may be parallel, skip states or dead-end."""
    n_arcs = rng.integers(0, 14)
    n_states = rng.integers(2, 7)
    ends = np.array([np.sort(rng.choice(n_states, 2, replace=False)) for _ in range(n_arcs)], int)
    state_spacing = rng.choice([1, 1000])
    source, target = ends.reshape(-1, 2).T * state_spacing
    left = rng.integers(0, N_LEFT_IDS, n_arcs)
    right = rng.integers(0, N_RIGHT_IDS, n_arcs)
    arrays = {"scores": draw_scores(n_arcs)}
    if rng.random() < 0.7:
        arrays["connections"] = draw_scores(N_RIGHT_IDS, N_LEFT_IDS)

    def paths_from(state):
        if state == target.max(initial=0):
            return [()]
        arcs = np.flatnonzero(source == state).tolist()
        return [(arc, *rest) for arc in arcs for rest in paths_from(target[arc])]

    def build(scores, connections=None):
        if connections is None:
            return Lattice(source, target, scores)
        return Lattice(source, target, scores, left, right, connections)

    paths = paths_from(0)
    arc_uses = np.zeros((len(paths), n_arcs))
    connection_uses = np.zeros((len(paths), N_RIGHT_IDS * N_LEFT_IDS))
    for number, path in enumerate(paths):
        arc_uses[number, list(path)] = 1
        for before, after in itertools.pairwise(path):
            connection_uses[number, right[before] * N_LEFT_IDS + left[after]] += 1
    if "connections" not in arrays:
        return Case(arrays, build, paths, {"scores": arc_uses}, edge_name=None)
    uses = {"scores": arc_uses, "connections": connection_uses}
    return Case(arrays, build, paths, uses, edge_name="connections")


def factor_case(sizes, scopes, draw_scores):
    """Return the case of a factor graph that has these variables and scopes."""
    build = FactorShapes(sizes, scopes)
    assignments = list(itertools.product(*map(range, sizes)))
    values = np.array(assignments, int).reshape(len(assignments), -1)
    uses = np.zeros((len(assignments), build.bounds[-1]))
    for scope, entries in zip(scopes, build.tables(np.arange(build.bounds[-1])), strict=True):
        uses[range(len(uses)), entries[tuple(values[:, list(scope)].T)]] = 1
    arrays = {"scores": draw_scores(build.bounds[-1])}
    return FactorCase(arrays, build, assignments, {"scores": uses}, edge_name=None)


def random_factor_graph(rng, draw_scores):
    """Return a graph that may have loops, branches, separate parts and constant factors."""
    sizes = rng.choice([1, 2, 2, 3], rng.integers(0, 7)).tolist()
    arities = rng.choice([0, 1, 2, 2, 2, 2, 3], rng.integers(0, 8))
    scopes = [tuple(rng.permutation(len(sizes))[:arity].tolist()) for arity in arities]
    return factor_case(sizes, scopes, draw_scores)


@st.composite
def cases(draw, scales=(1, 3, 300), possible=True):
    """Draw a case, and a random generator for whatever else the test needs.

    If `possible` is true, the case has at least one path.
    """
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kinds = [random_chain, random_lattice, random_factor_graph, random_constrained_chain]
    random_case = draw(st.sampled_from(kinds))
    draw_scores = random_scores(
        rng, scale=rng.choice(scales), tied=rng.random() < 0.3, forbidden=rng.choice([0, 0.25])
    )
    case = random_case(rng, draw_scores)
    while possible and not case.steps:
        case = random_case(rng, draw_scores)
    return case, rng
