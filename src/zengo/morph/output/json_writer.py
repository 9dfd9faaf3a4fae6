"""JSON Lines, as columns. Each path is a line, shown here with its optional probabilities::

{"text": ..., "probability": ..., "tokens": [{"surface": ..., "start": ..., "end": ...,
 "probability": ..., "pos": ..., "lemma": ..., "reading": ..., "unknown": ..., "features": ...}]}
"""

import json
from functools import partial

import numpy as np

from zengo.base.arrays import segment_ends
from zengo.base.strings import Strings
from zengo.morph.dictionary.features import FieldNames, features_class, split_fields
from zengo.morph.output.columns import (
    AnalysedPaths,
    ColumnWriter,
    EntryColumn,
    OutputColumn,
    constant_column,
    probability_strings,
)
from zengo.morph.search.node_entry import NodeEntry, NodeStatus
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import END, START

_SEPARATOR = ", "
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def json_writer(searcher: Searcher, names: FieldNames, with_probabilities: bool) -> ColumnWriter:
    """Return the writer of JSON Lines."""
    columns: list[OutputColumn] = [_surfaces, _offsets]
    if with_probabilities:
        columns.append(_probabilities)
    columns.append(EntryColumn(searcher, partial(_entry_members, names)))
    return ColumnWriter(
        opening=_openings,
        word_columns=columns,
        closing=constant_column("]}\n"),
        needs_probabilities=with_probabilities,
    )


def _openings(paths: AnalysedPaths) -> Strings:
    texts = paths.words.original_texts or paths.words.texts.tolist()
    members = map(_as_json, texts)
    if paths.path_probabilities is not None:
        members = map('{}, "probability": {}'.format, members, paths.path_probabilities)
    return Strings.of([f'{{"text": {text}, "tokens": [' for text in members])


def _surfaces(paths: AnalysedPaths) -> Strings:
    """Open each word's object."""
    surfaces, ids = paths.words.surfaces.distinct()
    texts = [f'{_SEPARATOR}{{"surface": {_as_json(surface)}' for surface in surfaces.tolist()]
    strings = Strings.of(texts).take(ids)
    first_words, _ = segment_ends(paths.words.bounds)
    strings.starts[first_words] += len(_SEPARATOR)  # A list's first word needs no comma.
    return strings


def _offsets(paths: AnalysedPaths) -> Strings:
    """Write each word's start and end. Each distinct pair is formatted once."""
    rows = paths.words.rows
    packed_spans = (rows[:, START].astype(np.int64) << 32) | rows[:, END]
    distinct, ids = np.unique(packed_spans, return_inverse=True)
    starts, ends = np.divmod(distinct, 1 << 32)
    texts = map(', "start": {}, "end": {}'.format, starts.tolist(), ends.tolist())
    return Strings.of(list(texts)).take(ids)


def _probabilities(paths: AnalysedPaths) -> Strings:
    return probability_strings(paths, ', "probability": {}')


def _entry_members(names: FieldNames, entry: NodeEntry) -> str:
    """Return the rest of a word's object, with its closing brace."""
    is_unknown = entry.status == NodeStatus.UNKNOWN
    features = features_class(names, is_unknown)(split_fields(entry.features))
    members = {
        "pos": features.get("pos"),
        "lemma": features.get("lemma"),
        "reading": features.get("reading"),
        "unknown": is_unknown,
        "features": features,
    }
    return _SEPARATOR + _as_json(members).removeprefix("{")
