"""Small random chains and lattices, with every path listed: the truth that the laws rest on."""

import itertools

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from zengo import Chain, Lattice


def assert_gradient(gradient, expected, atol=1e-10):
    found = {name: part for name, part in gradient._asdict().items() if part is not None}
    assert found.keys() == expected.keys()
    for name, part in found.items():
        assert part.shape == expected[name].shape
        assert_allclose(part, expected[name], atol=atol, rtol=0)


class Case:
    """`arrays` are the structure's scores by name. Row p of `uses[name]` counts how often path p
    uses each of them, so any additive function is a matrix product."""

    def __init__(self, arrays, build, steps, uses, links):
        self.arrays, self.build, self.links = arrays, build, links
        self.structure = build(**arrays)
        self._all = steps, uses
        possible = np.isfinite(self._totals(arrays, uses))
        self.steps = [path for path, keep in zip(steps, possible, strict=True) if keep]
        self.uses = {name: counts[possible] for name, counts in uses.items()}
        self.scores = self._totals(arrays, self.uses)
        self.log_partition = logsumexp(self.scores) if self.steps else -np.inf
        self.p = np.exp(self.scores - self.log_partition)

    def __repr__(self):
        shapes = {name: array.shape for name, array in self.arrays.items()}
        return f"Case({shapes}, {len(self.steps)} paths)"

    @staticmethod
    def _totals(arrays, uses):
        parts = [np.where(uses[k] > 0, v.ravel(), 0) * uses[k] for k, v in arrays.items()]
        return sum(part.sum(axis=1) for part in parts)

    def function(self, draw, on_links):
        """An additive function whose values `draw(shape)` gives, and its total on each path."""
        names = ["scores", self.links] if on_links and self.links else ["scores"]
        parts = {name: draw(self.arrays[name].shape) * 1.0 for name in names}
        f = tuple(parts.values()) if len(parts) == 2 else parts["scores"]
        return f, self._totals(parts, self.uses)

    def weighted_uses(self, weights):
        return {k: (weights @ self.uses[k]).reshape(v.shape) for k, v in self.arrays.items()}

    def gradient_of_mean(self, values):
        """d E[h] / d score = Cov(h, uses of that score), for h given on each path."""
        return self.weighted_uses(self.p * (values - self.p @ values))

    def rescored(self, arrays):
        return Case(arrays, self.build, *self._all, self.links)


def random_scores(rng, scale, tied, forbidden):
    def scores(*shape):
        values = rng.integers(-1, 2, shape) if tied else rng.normal(size=shape)
        return np.where(rng.random(shape) < forbidden, -np.inf, values * float(scale))

    return scores


def chain_case(arrays):
    (length, labels), positional = arrays["scores"].shape, arrays["transitions"].ndim == 3
    steps = list(itertools.product(range(labels), repeat=length))
    uses = {name: np.zeros((len(steps), *array.shape)) for name, array in arrays.items()}
    for p, path in enumerate(steps):
        for t, label in enumerate(path):
            uses["scores"][p, t, label] = 1
            if t > 0:
                uses["transitions"][(p, *[t] * positional, path[t - 1], label)] += 1
        for name, t in (("start", 0), ("end", -1)):
            if name in arrays and path:
                uses[name][p, path[t]] = 1
    flat = {name: counts.reshape(len(steps), -1) for name, counts in uses.items()}
    return Case(arrays, Chain, steps, flat, "transitions")


def random_chain(rng, scores):
    labels = rng.choice([1, 2, 3, 3, 4, 9, 17])
    length = rng.integers(0, 6 if labels < 4 else 4 if labels < 5 else 3)
    positions = [length] if labels < 5 and rng.random() < 0.3 else []
    arrays = {"scores": scores(length, labels), "transitions": scores(*positions, labels, labels)}
    return chain_case(
        arrays | {end: scores(labels) for end in ("start", "end") if rng.random() < 0.5}
    )


def random_lattice(rng, scores):
    """Arcs are in no order, and may be parallel, skip states, or lead to dead ends."""
    count, states = rng.integers(0, 14), rng.integers(2, 7)
    pairs = np.array([np.sort(rng.choice(states, 2, replace=False)) for _ in range(count)], int)
    source, target = pairs.reshape(-1, 2).T * rng.choice([1, 1000])
    left, right = rng.integers(0, 3, count), rng.integers(0, 2, count)
    arrays = {"scores": scores(count)} | (
        {"connections": scores(2, 3)} if rng.random() < 0.7 else {}
    )

    def paths_from(state):
        if state == target.max(initial=0):
            return [()]
        arcs = np.flatnonzero(source == state).tolist()
        return [(arc, *rest) for arc in arcs for rest in paths_from(target[arc])]

    steps = paths_from(0)
    uses = {"scores": np.zeros((len(steps), count)), "connections": np.zeros((len(steps), 6))}
    for p, path in enumerate(steps):
        uses["scores"][p, list(path)] = 1
        for a, b in itertools.pairwise(path):
            uses["connections"][p, 3 * right[a] + left[b]] += 1

    def build(scores, connections=None):
        sides = (None, None) if connections is None else (left, right)
        return Lattice(source, target, scores, *sides, connections)

    uses = {name: uses[name] for name in arrays}
    return Case(arrays, build, steps, uses, "connections" if "connections" in arrays else None)


@st.composite
def cases(draw, scales=(1, 3, 300), possible=True):
    """A case, and a random generator for whatever else the test needs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = draw(st.sampled_from([random_chain, random_lattice]))
    scores = random_scores(rng, rng.choice(scales), rng.random() < 0.3, rng.choice([0, 0.25]))
    case = kind(rng, scores)
    while possible and not case.steps:
        case = kind(rng, scores)
    return case, rng
