"""Moved."""  # SHIM

from zengo.corpus.loading.summary import LOGGER as LOGGER  # SHIM
from zengo.corpus.loading.summary import ReadSummary as Summary  # SHIM
from zengo.corpus.loading.summary import counted as counted  # SHIM
from zengo.corpus.table import scheme_evidence as evidence_of  # SHIM

__all__ = ["LOGGER", "Summary", "counted", "evidence_of"]  # SHIM
