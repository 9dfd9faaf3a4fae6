"""What a model records of its analyser, to open it again and to know it for the same one."""

import zlib
from typing import Any

import numpy as np

from zengo.morph.analyzer import Analyzer
from zengo.morph.revisions import FIRST_REVISION as FIRST_REVISION
from zengo.morph.revisions import REVISION as REVISION
from zengo.morph.revisions import in_first_revision as in_first_revision

#: The keys of `analyzer_arguments`.
ARGUMENT_NAMES = frozenset(
    {
        "dictionary",
        "user_dictionaries",
        "skip_bad_rows",
        "encoding",
        "split_compounds",
        "normalize",
        "max_grouping",
        "astral_classes",
        "fields",
    }
)
#: About so many connection costs, and so many of the system's features, enter a fingerprint.
_SAMPLE_SIZE = 4096


def analyzer_arguments(analyzer: Analyzer) -> dict[str, Any] | None:
    """Return the keywords that make this analyser again, or None if it came from no files."""
    if analyzer.origin is None:
        return None
    return {
        **analyzer.origin,
        **analyzer.searcher.rules._asdict(),
        "normalize": analyzer.normalize,
        "fields": list(analyzer.fields),
    }


def revision_of(analyzer: Analyzer) -> int:
    """Return the revision of the rules by which an analyser read its files."""
    return analyzer.revision


def fingerprint(analyzer: Analyzer) -> int:
    """Return a checksum of the words, ids and costs, which is the same wherever the files lie."""
    searcher = analyzer.searcher
    system = searcher.dictionary.system
    connections = searcher.dictionary.connections.ravel()
    sampled_entries = slice(None, None, len(system.entries) // _SAMPLE_SIZE + 1)
    parts = [
        system.entries[:, :4],
        searcher.dictionary.unknown.entries[:, :4],
        searcher.user.entries[:, :4],
        connections[:: len(connections) // _SAMPLE_SIZE + 1],
        searcher.user.rows().surfaces.pack(gap=1)[0],
        system.features(sampled_entries).pack(gap=1)[0],
        searcher.user.features().pack(gap=1)[0],
    ]
    checksum = zlib.crc32(searcher.unknown_features.encode())
    for part in parts:
        checksum = zlib.crc32(np.ascontiguousarray(part).tobytes(), checksum)
    return checksum
