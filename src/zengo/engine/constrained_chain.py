"""`ConstrainedChain`: a chain's distribution, given that its labels match a pattern."""

import numpy as np

from zengo.base.errors import InputError, NoPathError
from zengo.engine.adapter import Adapter
from zengo.engine.automata.automaton import Automaton
from zengo.engine.batches.constrained_batch import ConstrainedBatch, ConstrainedLayout
from zengo.engine.chain_adapter import ChainAdapter, TokenAdapter
from zengo.engine.structure import NumberT, PathT, Structure


class ConstrainedChain(Structure[NumberT, PathT]):
    """A chain's distribution given that its labels match a pattern, from `Chain.constrained`.

    It has every query of the chain, with the same shapes of arguments, results and gradients. Of
    paths that tie, `best` always gives the same, but not always the lowest. The `other` of `kl`
    may be a `Chain`, or a chain under the same pattern.

    Parameters
    ----------
    chain : object
        The chain, as `Chain.constrained` passes it. Call that, and not this class.
    automaton : object
        The compiled pattern.

    Examples
    --------
    The ratio of the two partition functions is the probability that the pattern is matched.

    >>> import numpy as np
    >>> import zengo
    >>> chain = zengo.Chain(np.zeros((3, 2)), np.zeros((2, 2)))
    >>> constrained = chain.constrained("A* B*", ["A", "B"])
    >>> round(float(np.exp(constrained.log_partition() - chain.log_partition())), 2)
    0.5
    """

    def __init__(self, chain: ChainAdapter, automaton: Automaton) -> None:
        is_empty = np.diff(chain.batch.bounds) == 0
        if is_empty.any() and not automaton.accepting[0]:
            raise NoPathError(int(is_empty.argmax()))
        layout = ConstrainedLayout(chain.batch.layout, automaton)
        batch = ConstrainedBatch(
            np.ascontiguousarray(chain.batch.scores),
            chain.batch.edge_scores,
            layout,
            chain.batch.n_jobs,
        )
        self._adapter = _ConstrainedAdapter(batch, chain.is_batched, chain.arguments)


class _ConstrainedAdapter(TokenAdapter):
    batch: ConstrainedBatch

    def require_same_paths(self, other: Adapter | None) -> None:
        if isinstance(other, _ConstrainedAdapter):
            automata = self.batch.layout.automaton, other.batch.layout.automaton
            if not all(map(np.array_equal, *automata)):
                raise InputError("the other chain must have the same pattern, or none")
        self._require_same_shapes(other if isinstance(other, TokenAdapter) else None)
