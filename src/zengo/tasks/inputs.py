"""Sentences and labels as Python callers give them, turned into tables."""

from collections import Counter
from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.sequences import as_lists, checked_bounds
from zengo.base.shards import Workers
from zengo.corpus.remote import RemoteTable, loaded, shards_of
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, sentence_of
from zengo.corpus.tokeniser import Tokeniser
from zengo.tasks.gazetteer import Gazetteer


def plain_table(
    given: Iterable[Any] | Table, tokeniser: Tokeniser, whole_sequence: bool = False
) -> Table:
    if isinstance(given, Table):
        return given
    return Table.of(_sentences(given, tokeniser, whole_sequence), with_labels=False)


def kept_tables(
    corpus: Table | RemoteTable,
    runs: list[tuple[int, int]],
    gazetteer: Gazetteer | None,
    workers: Workers,
) -> list[Any]:
    """These runs of sentences, with the workers, as a model of words reads them."""
    return workers.keep(_readable, list(shards_of(corpus, runs, workers)), corpus.width, gazetteer)


def _readable(shard: Any, width: int, gazetteer: Gazetteer | None) -> Table:
    table = loaded(shard)
    table = replace(table, columns=table.word_columns(width))
    return table if gazetteer is None else gazetteer.marked(table)


def tokeniser_for(tables: list[Any], workers: Workers) -> Tokeniser:
    """One that splits raw text as this corpus was split."""
    counts = Counter[str]()
    for own in workers.over(_word_counts, tables):
        counts.update(own)
    return Tokeniser.learn(counts)


def _word_counts(table: Table) -> dict[str, int]:
    words, ids = table.columns[0].distinct()
    return dict(zip(words.tolist(), np.bincount(ids).tolist(), strict=True))


def labelled_table(
    given: Iterable[Any] | Table,
    labels: Iterable[Any] | None,
    tokeniser: Tokeniser,
    whole_sequence: bool = False,
) -> Table:
    """Labels come from `labels`, or else from the sentences. None and sets are partial labels."""
    if isinstance(given, Table):
        return given
    sentences = _sentences(given, tokeniser, whole_sequence)
    if whole_sequence:
        return Table.of(_with_whole_labels(sentences, labels), with_labels=False)
    if labels is None:
        for s, sentence in enumerate(sentences):
            if sentence.tokens and sentence.labels is None:
                raise InputError(f"sequence {s} has no labels")
        labels = [sentence.labels or [] for sentence in sentences]
    lists = as_lists("labels", labels)
    checked_bounds(sentences, lists)
    return Table.of([replace(s, labels=y) for s, y in zip(sentences, lists, strict=True)])


def _with_whole_labels(sentences: list[Sentence], labels: Iterable[Any] | None) -> list[Sentence]:
    given = [sentence.label for sentence in sentences] if labels is None else list(labels)
    if len(given) != len(sentences):
        raise InputError(f"there are {len(sentences)} sequences but {len(given)} labels")
    for s, label in enumerate(given):
        if not isinstance(label, str):
            raise InputError(f"sequence {s}: its one label must be a string, not {label!r}")
    return [replace(s, label=label) for s, label in zip(sentences, given, strict=True)]


def _sentences(given: Iterable[Any], tokeniser: Tokeniser, whole_sequence: bool) -> list[Sentence]:
    if isinstance(given, str | Sentence):
        raise InputError("pass a list of sentences; for one, pass [sentence]")
    items = list(given)
    words = len(items) > 1 and all(isinstance(x, str) and len(x.split()) == 1 for x in items)
    if words and not (whole_sequence or tokeniser.analyses):
        raise InputError("these look like the tokens of one sentence; pass [tokens]")
    texts = iter(tokeniser.split([item for item in items if isinstance(item, str)]))
    return [next(texts) if isinstance(x, str) else _sentence(x, s) for s, x in enumerate(items)]


def _sentence(item: Any, number: int) -> Sentence:
    if isinstance(item, Sentence):
        return item
    if not isinstance(item, Iterable) or isinstance(item, dict):
        raise InputError(f"sequence {number}: {item!r} is not a text or a list of tokens")
    try:
        return sentence_of(item if isinstance(item, Sized) else list(item))
    except InputError as error:
        raise InputError(f"sequence {number}: {error}") from None
