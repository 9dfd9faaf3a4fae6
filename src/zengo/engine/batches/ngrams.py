"""The probability that a chain's path follows an n-gram of labels, such as a span.

The labels are a Markov chain, so marginals are enough::

    P(n-gram) = P(first node) · Π P(edge) / P(the node that the edge leaves)

That is a product of marginals raised to powers: 1 for each edge, and for each node 1 less the
number of its edges. So its differential is Σ power · P(n-gram) / marginal · d marginal. This is
also the differential of the mean of an additive function, whose gradient the engine already has.
The powers add up to 1, so that mean even equals P(n-gram).
"""

import numpy as np

from zengo.base.arrays import Array, joined_ranges, non_initial_elements, segment_ids
from zengo.engine.functions import LabelNgrams, SingleEdges


class NgramLayout:
    """Where some n-grams' nodes and edges lie on the chain.

    A step is an index into `ngrams.labels`. Forward-backward is to fill in the values of `edges`
    with their marginals.
    """

    def __init__(self, ngrams: LabelNgrams) -> None:
        self.ngrams = ngrams
        #: By step.
        self.tokens = joined_ranges(ngrams.starts, np.diff(ngrams.bounds))
        later_steps = non_initial_elements(ngrams.bounds)
        #: The step that each edge leads into.
        self.edge_steps = later_steps[np.argsort(self.tokens[later_steps], kind="stable")]
        self.edges = SingleEdges(
            tokens=self.tokens[self.edge_steps],
            previous=ngrams.labels[self.edge_steps - 1],
            labels=ngrams.labels[self.edge_steps],
            values=np.zeros(len(later_steps)),
        )


class NgramExpectations:
    """Each n-gram's value times its probability, once the layout's edges hold their marginals."""

    def __init__(self, layout: NgramLayout, node_marginals: Array) -> None:
        ngrams = layout.ngrams
        self._layout = layout
        self._shape = node_marginals.shape
        self._step_marginals = node_marginals[layout.tokens, ngrams.labels]
        factors = self._step_marginals.copy()
        leaving = self._step_marginals[layout.edge_steps - 1]
        factors[layout.edge_steps] = _divide(layout.edges.values, leaving)
        self.expectations: Array = np.multiply.reduceat(factors, ngrams.bounds[:-1]) * ngrams.values

    def linearised(self) -> tuple[Array, SingleEdges]:
        """Return values on nodes and single edges whose mean and its gradient are the n-grams'."""
        layout = self._layout
        expectation_by_step = self.expectations[segment_ids(layout.ngrams.bounds)]
        node_powers = np.ones(len(expectation_by_step))
        node_powers[layout.edge_steps] -= 1
        node_powers[layout.edge_steps - 1] -= 1
        node_values = node_powers * _divide(expectation_by_step, self._step_marginals)
        nodes = np.zeros(self._shape)
        np.add.at(nodes, (layout.tokens, layout.ngrams.labels), node_values)
        edge_values = _divide(expectation_by_step[layout.edge_steps], layout.edges.values)
        return nodes, layout.edges._replace(values=edge_values)


def _divide(numerators: Array, marginals: Array) -> Array:
    """Return the quotients, and 0 where a marginal is 0."""
    return np.divide(numerators, marginals, out=np.zeros(len(numerators)), where=marginals > 0)
