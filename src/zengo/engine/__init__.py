"""Exact inference over arrays of scores."""

from typing import TYPE_CHECKING

from zengo.base.exports import lazy_exports

_HOMES = {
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
    "Trellis": "zengo.engine.trellis",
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
    from zengo.engine.batch import Function as Function
    from zengo.engine.chain import Chain as Chain
    from zengo.engine.chain_batch import ChainBatch as ChainBatch
    from zengo.engine.checks import require_paths as require_paths
    from zengo.engine.filtering import filter_forward as filter_forward
    from zengo.engine.lattice import Lattice as Lattice
    from zengo.engine.likelihood import add_ends as add_ends
    from zengo.engine.likelihood import partial_losses as partial_losses
    from zengo.engine.likelihood import path_losses as path_losses
    from zengo.engine.links import Links as Links
    from zengo.engine.moments import Gradients as Gradients
    from zengo.engine.paths import Path as Path
    from zengo.engine.ratios import TOLERANCE as TOLERANCE
    from zengo.engine.ratios import expected_ratios as expected_ratios
    from zengo.engine.runs import Runs as Runs
    from zengo.engine.scaled import Factors as Factors
    from zengo.engine.scaled import Tables as Tables
    from zengo.engine.scaled import add_pairs as add_pairs
    from zengo.engine.scaled import row_maximum as row_maximum
    from zengo.engine.scaled import sweep as sweep
    from zengo.engine.structure import Gradient as Gradient
    from zengo.engine.structure import Structure as Structure
    from zengo.engine.structure import Wanted as Wanted
    from zengo.engine.trellis import Trellis as Trellis
    from zengo.engine.viterbi import best_path as best_path
else:
    __getattr__ = lazy_exports(__name__, _HOMES)
