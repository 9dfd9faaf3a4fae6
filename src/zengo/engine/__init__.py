"""Exact inference over arrays of scores."""

from typing import TYPE_CHECKING

from zengo.base.exports import lazy_exports

_HOMES = {
    "Adapter": "zengo.engine.adapter",
    "adapter_of": "zengo.engine.adapter",
    "batch_of": "zengo.engine.adapter",
    "with_scores": "zengo.engine.adapter",
    "AdditiveFunction": "zengo.engine.functions",
    "LabelNgrams": "zengo.engine.functions",
    "BatchGradient": "zengo.engine.results",
    "BestPaths": "zengo.engine.results",
    "FilterResult": "zengo.engine.results",
    "ForwardBackward": "zengo.engine.results",
    "Losses": "zengo.engine.results",
    "ValueAndGradient": "zengo.engine.results",
    "Paths": "zengo.engine.paths",
    "StructureBatch": "zengo.engine.batch",
    "GradientRequest": "zengo.engine.structure",
    "RATIO_TOLERANCE": "zengo.engine.ratios",
    "Transitions": "zengo.engine.trellis.transitions",
    "make_transitions": "zengo.engine.trellis.choice",
    "zero_transitions": "zengo.engine.trellis.choice",
    "SequenceScratch": "zengo.engine.trellis.single_sequence",
    "decode_sequence": "zengo.engine.trellis.single_sequence",
    "negated_marginals": "zengo.engine.trellis.single_sequence",
    "sequence_scratch": "zengo.engine.trellis.single_sequence",
    "Chain": "zengo.engine.chain",
    "ChainBatch": "zengo.engine.chain_batch",
    "Factors": "zengo.engine.scaled",
    "Function": "zengo.engine.batch",
    "Gradient": "zengo.engine.structure",
    "Gradients": "zengo.engine.moments",
    "Lattice": "zengo.engine.lattice",
    "Links": "zengo.engine.links",
    "Path": "zengo.engine.paths",
    "Runs": "zengo.engine.runs",
    "Structure": "zengo.engine.structure",
    "TOLERANCE": "zengo.engine.ratios",
    "Tables": "zengo.engine.scaled",
    "Trellis": "zengo.engine.trellis.trellis",
    "Wanted": "zengo.engine.structure",
    "add_ends": "zengo.engine.likelihood",
    "add_pairs": "zengo.engine.scaled",
    "best_path": "zengo.engine.viterbi",
    "expected_ratios": "zengo.engine.ratios",
    "filter_forward": "zengo.engine.filtering",
    "partial_losses": "zengo.engine.likelihood",
    "path_losses": "zengo.engine.likelihood",
    "require_paths": "zengo.engine.checks",
    "row_maximum": "zengo.engine.scaled",
    "sweep": "zengo.engine.scaled",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from zengo.engine.adapter import Adapter as Adapter
    from zengo.engine.adapter import adapter_of as adapter_of
    from zengo.engine.adapter import batch_of as batch_of
    from zengo.engine.adapter import with_scores as with_scores
    from zengo.engine.batch import Function as Function
    from zengo.engine.batch import StructureBatch as StructureBatch
    from zengo.engine.chain import Chain as Chain
    from zengo.engine.chain_batch import ChainBatch as ChainBatch
    from zengo.engine.checks import require_paths as require_paths
    from zengo.engine.filtering import filter_forward as filter_forward
    from zengo.engine.functions import AdditiveFunction as AdditiveFunction
    from zengo.engine.functions import LabelNgrams as LabelNgrams
    from zengo.engine.lattice import Lattice as Lattice
    from zengo.engine.likelihood import add_ends as add_ends
    from zengo.engine.likelihood import partial_losses as partial_losses
    from zengo.engine.likelihood import path_losses as path_losses
    from zengo.engine.links import Links as Links
    from zengo.engine.moments import Gradients as Gradients
    from zengo.engine.paths import Path as Path
    from zengo.engine.paths import Paths as Paths
    from zengo.engine.ratios import RATIO_TOLERANCE as RATIO_TOLERANCE
    from zengo.engine.ratios import TOLERANCE as TOLERANCE
    from zengo.engine.ratios import expected_ratios as expected_ratios
    from zengo.engine.results import BatchGradient as BatchGradient
    from zengo.engine.results import BestPaths as BestPaths
    from zengo.engine.results import FilterResult as FilterResult
    from zengo.engine.results import ForwardBackward as ForwardBackward
    from zengo.engine.results import Losses as Losses
    from zengo.engine.results import ValueAndGradient as ValueAndGradient
    from zengo.engine.runs import Runs as Runs
    from zengo.engine.scaled import Factors as Factors
    from zengo.engine.scaled import Tables as Tables
    from zengo.engine.scaled import add_pairs as add_pairs
    from zengo.engine.scaled import row_maximum as row_maximum
    from zengo.engine.scaled import sweep as sweep
    from zengo.engine.structure import Gradient as Gradient
    from zengo.engine.structure import GradientRequest as GradientRequest
    from zengo.engine.structure import Structure as Structure
    from zengo.engine.structure import Wanted as Wanted
    from zengo.engine.trellis.choice import make_transitions as make_transitions
    from zengo.engine.trellis.choice import zero_transitions as zero_transitions
    from zengo.engine.trellis.single_sequence import SequenceScratch as SequenceScratch
    from zengo.engine.trellis.single_sequence import decode_sequence as decode_sequence
    from zengo.engine.trellis.single_sequence import negated_marginals as negated_marginals
    from zengo.engine.trellis.single_sequence import sequence_scratch as sequence_scratch
    from zengo.engine.trellis.transitions import Transitions as Transitions
    from zengo.engine.trellis.trellis import Trellis as Trellis
    from zengo.engine.viterbi import best_path as best_path
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
