"""Exact inference over arrays of scores. It sees arrays, never models or text.

Other packages use only the names that this module exports. Each is imported on first use, so that
decoding by the best path loads neither `Chain` nor the queries behind it.

From the top down, each part uses only those below it::

    internals         what other packages may reach beneath the public classes
    rules/            chains under many rules, of which each sequence gets those that it needs
    chain, lattice    the public classes, which check their arrays
    constrained_chain the same, for a chain under a pattern
    factor_graph      the same, for a graph with loops
    approximation     what belief propagation says of a factor graph
    structure         the queries that they share
    chain_adapter     the adapters of chains, constrained or not
    adapter           from a user's arguments to a batch's, and back
    ratios/           E[F / G], by a series or by quadrature
    trellis/          the fast path for chains, behind the `Transitions` interface
    batches/          every query on a batch of structures, cut into shards for threads
    automata/         patterns over labels, and their automata
    junction_tree/    the exact recursions on a factor graph
    factors/          a factor graph's tables, and belief propagation
    moments/          the generalised forward-backward algorithm and the FFT
    graph/            the general recursions on chains and lattices, in log space
    recursions        the interface to the recursions of graph/ and of junction_tree/
    functions, histograms, paths, results    the plain types that all of those pass around

There is one exception. `Transitions` can make a `Chain`, or other transitions, and reaches them
through this module when it is asked to.

A node is what has a score of its own: a label at a token of a chain, or an arc of a lattice. An
edge is a pair of adjacent nodes, scored by a transition or a connection. A structure is one chain
or one lattice of a batch.
"""

from typing import TYPE_CHECKING

from zengo.base.imports import lazy_exports

_HOMES = {
    # What users see.
    "Chain": "zengo.engine.chain",
    "Lattice": "zengo.engine.lattice",
    "FactorGraph": "zengo.engine.factor_graph",
    "Approximation": "zengo.engine.approximation",
    "Structure": "zengo.engine.structure",
    "Path": "zengo.engine.paths",
    "Gradient": "zengo.engine.results",
    # What a model decodes and trains with.
    "Transitions": "zengo.engine.trellis.transitions",
    "make_transitions": "zengo.engine.trellis.choice",
    "zero_transitions": "zengo.engine.trellis.choice",
    "BestPaths": "zengo.engine.results",
    "FilterResult": "zengo.engine.results",
    "ForwardBackward": "zengo.engine.results",
    "Losses": "zengo.engine.results",
    "Counted": "zengo.engine.functions",
    "Histograms": "zengo.engine.histograms",
    "require_paths": "zengo.engine.paths",
    # Rules, and chains that obey them.
    "ConstrainedChain": "zengo.engine.constrained_chain",
    "Automaton": "zengo.engine.automata.automaton",
    "DEAD": "zengo.engine.automata.automaton",
    "compile_pattern": "zengo.engine.automata.compiling",
    "RuleSet": "zengo.engine.rules.rule_set",
    "RuledChains": "zengo.engine.rules.ruled_chains",
    "Posteriors": "zengo.engine.rules.forward_backward",
    "TooManyStatesError": "zengo.engine.rules.sequence",
    # Decoding from inside another kernel.
    "add_end_scores": "zengo.engine.trellis.transitions",
    "SequenceScratch": "zengo.engine.trellis.kernels.single_sequence",
    "decode_sequence": "zengo.engine.trellis.kernels.single_sequence",
    "negated_marginals": "zengo.engine.trellis.kernels.single_sequence",
    "sequence_scratch": "zengo.engine.trellis.kernels.single_sequence",
    # What new queries on a `Chain` or a `Lattice` are built from.
    "adapter_of": "zengo.engine.internals",
    "chain_of": "zengo.engine.chain",
    "batch_of": "zengo.engine.internals",
    "with_scores": "zengo.engine.internals",
    "Adapter": "zengo.engine.adapter",
    "FunctionLike": "zengo.engine.adapter",
    "GradientRequest": "zengo.engine.adapter",
    "StepsLike": "zengo.engine.adapter",
    "StructureBatch": "zengo.engine.batches.structure_batch",
    "ChainBatch": "zengo.engine.batches.chain_batch",
    "AdditiveFunction": "zengo.engine.functions",
    "LabelNgrams": "zengo.engine.functions",
    "Paths": "zengo.engine.paths",
    "BatchGradient": "zengo.engine.results",
    "ValueAndGradient": "zengo.engine.results",
    "RATIO_TOLERANCE": "zengo.engine.ratios.expected",
    "expected_ratios": "zengo.engine.ratios.expected",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from zengo.engine.adapter import Adapter as Adapter
    from zengo.engine.adapter import FunctionLike as FunctionLike
    from zengo.engine.adapter import GradientRequest as GradientRequest
    from zengo.engine.adapter import StepsLike as StepsLike
    from zengo.engine.approximation import Approximation as Approximation
    from zengo.engine.automata.automaton import DEAD as DEAD
    from zengo.engine.automata.automaton import Automaton as Automaton
    from zengo.engine.automata.compiling import compile_pattern as compile_pattern
    from zengo.engine.batches.chain_batch import ChainBatch as ChainBatch
    from zengo.engine.batches.structure_batch import StructureBatch as StructureBatch
    from zengo.engine.chain import Chain as Chain
    from zengo.engine.chain import chain_of as chain_of
    from zengo.engine.constrained_chain import ConstrainedChain as ConstrainedChain
    from zengo.engine.factor_graph import FactorGraph as FactorGraph
    from zengo.engine.functions import AdditiveFunction as AdditiveFunction
    from zengo.engine.functions import Counted as Counted
    from zengo.engine.functions import LabelNgrams as LabelNgrams
    from zengo.engine.histograms import Histograms as Histograms
    from zengo.engine.internals import adapter_of as adapter_of
    from zengo.engine.internals import batch_of as batch_of
    from zengo.engine.internals import with_scores as with_scores
    from zengo.engine.lattice import Lattice as Lattice
    from zengo.engine.paths import Path as Path
    from zengo.engine.paths import Paths as Paths
    from zengo.engine.paths import require_paths as require_paths
    from zengo.engine.ratios.expected import RATIO_TOLERANCE as RATIO_TOLERANCE
    from zengo.engine.ratios.expected import expected_ratios as expected_ratios
    from zengo.engine.results import BatchGradient as BatchGradient
    from zengo.engine.results import BestPaths as BestPaths
    from zengo.engine.results import FilterResult as FilterResult
    from zengo.engine.results import ForwardBackward as ForwardBackward
    from zengo.engine.results import Gradient as Gradient
    from zengo.engine.results import Losses as Losses
    from zengo.engine.results import ValueAndGradient as ValueAndGradient
    from zengo.engine.rules.forward_backward import Posteriors as Posteriors
    from zengo.engine.rules.rule_set import RuleSet as RuleSet
    from zengo.engine.rules.ruled_chains import RuledChains as RuledChains
    from zengo.engine.rules.sequence import TooManyStatesError as TooManyStatesError
    from zengo.engine.structure import Structure as Structure
    from zengo.engine.trellis.choice import make_transitions as make_transitions
    from zengo.engine.trellis.choice import zero_transitions as zero_transitions
    from zengo.engine.trellis.kernels.single_sequence import SequenceScratch as SequenceScratch
    from zengo.engine.trellis.kernels.single_sequence import decode_sequence as decode_sequence
    from zengo.engine.trellis.kernels.single_sequence import negated_marginals as negated_marginals
    from zengo.engine.trellis.kernels.single_sequence import sequence_scratch as sequence_scratch
    from zengo.engine.trellis.transitions import Transitions as Transitions
    from zengo.engine.trellis.transitions import add_end_scores as add_end_scores
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
