"""What a tagger's model records of its analyser, to open it again and to know it for the same."""

import zlib
from collections.abc import Iterable
from copy import copy
from typing import Any

from zengo.base.errors import InputError
from zengo.morph.analyzer import Analyzer
from zengo.morph.revisions import (
    FIRST_REVISION,
    REVISION,
    first_revision_searcher,
    first_revision_user_lexicon,
)
from zengo.morph.user_dictionary import read_user_dictionaries

__all__ = [
    "FIRST_REVISION",
    "REVISION",
    "analyzer_arguments",
    "are_analyzer_arguments",
    "fingerprint",
    "in_first_revision",
    "revision_of",
]

#: The keys that `analyzer_arguments` always has, and those that it has only if they were given.
_ARGUMENT_NAMES = frozenset(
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
_OPTIONAL_ARGUMENT_NAMES = frozenset({"segmenter", "segmenter_weight"})
#: About so many connection costs, and so many of the system's features, enter a fingerprint.
_SAMPLE_SIZE = 4096


def analyzer_arguments(analyzer: Analyzer) -> dict[str, Any] | None:
    """Return the keywords that make this analyser again, or None if it came from no files."""
    if analyzer._file_arguments is None:
        return None
    return {
        **analyzer._file_arguments,
        **analyzer._searcher.rules._asdict(),
        "normalize": analyzer.normalize,
        "fields": list(analyzer.fields),
    }


def are_analyzer_arguments(names: Iterable[str]) -> bool:
    """Return whether `analyzer_arguments` could have had these keys."""
    return set(names) - _OPTIONAL_ARGUMENT_NAMES == _ARGUMENT_NAMES


def revision_of(analyzer: Analyzer) -> int:
    """Return the revision of the rules by which an analyser read its files."""
    return analyzer._revision


def in_first_revision(analyzer: Analyzer) -> Analyzer:
    """Return an analyser of the same files that gives the answers of revision 1."""
    if analyzer._searcher.segmenter is not None:
        raise InputError("the model was trained without a segmenter, and this dictionary has one")
    arguments = analyzer._file_arguments
    if arguments is None:
        user = analyzer._searcher.user
    else:
        tables = read_user_dictionaries(
            analyzer.dictionary,
            arguments["user_dictionaries"],
            arguments["skip_bad_rows"],
            arguments["encoding"],
        )
        user = first_revision_user_lexicon(analyzer.dictionary, tables)
    earlier = copy(analyzer)
    earlier._searcher = first_revision_searcher(analyzer._searcher, user)
    earlier._revision = FIRST_REVISION
    return earlier


def fingerprint(analyzer: Analyzer) -> int:
    """Return a checksum of the words, ids, costs and any segmenter, wherever the files lie."""
    dictionary = analyzer.dictionary
    user = analyzer._searcher.user
    connections = dictionary.connections.ravel()
    sampled_entries = slice(None, None, dictionary.system.size // _SAMPLE_SIZE + 1)
    arrays = [
        dictionary.system.params,
        dictionary.unknown.params,
        user.params,
        connections[:: len(connections) // _SAMPLE_SIZE + 1],
    ]
    texts = user.table().surfaces, dictionary.system.features(sampled_entries), user.features()
    for strings in texts:
        data, _ = strings.pack(gap=1)
        arrays.append(data)

    checksum = zlib.crc32(analyzer._searcher.unknown_features.encode())
    for array in arrays:
        checksum = zlib.crc32(array.tobytes(), checksum)
    segmenter = analyzer._searcher.segmenter
    return checksum if segmenter is None else checksum ^ segmenter.checksum()
