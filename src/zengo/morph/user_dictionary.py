"""User dictionaries, with blank ids and costs filled in."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from zengo.base.arrays import Array, edges, sums
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.corpus.files import Encoding, encoding_of
from zengo.morph.dictionary.dictionary import Dictionary, mapped
from zengo.morph.dictionary.features import (
    BLANK,
    FieldTable,
    distinct_rows,
    join_fields,
    row_codes,
    tag_size,
)
from zengo.morph.dictionary.lexicon import (
    COST,
    LEFT,
    POS_ID,
    RIGHT,
    USER,
    Lexicon,
    Rows,
    read_header,
)
from zengo.morph.dictionary.rewriting import MOST_FIELDS, listed_ids
from zengo.morph.dictionary.sources import UNSET, read_rows
from zengo.morph.search.searcher import NO_ROWS, Searcher
from zengo.morph.search.viterbi import ENTRY

_HEAD_START = 2.5  # In nats: how much likelier a user's word is than the dictionary's reading.


def read_user_dictionary(
    dictionary: Dictionary, path: Path, skip_bad_rows: bool, encoding: Encoding
) -> Rows:
    """Return the rows of a compiled file, or those of a CSV file with their blanks UNSET."""
    shape = dictionary.connections.shape
    if path.suffix == ".dic" or read_header(path):
        return Lexicon.parse(mapped(path), str(path), USER, shape).rows()
    rows = read_rows(path, encoding_of(path, encoding), shape, skip_bad_rows, user=True)
    rows.numbers[:, POS_ID] = UNSET
    return rows


def user_lexicon(rival: Searcher, parts: Iterable[Rows]) -> Lexicon:
    """Compile users' rows. A blank cost becomes one that beats the rival's reading of the word."""
    precedents = Precedents(rival)
    completed = [
        precedents.completed(rows) if (rows.numbers == UNSET).any() else rows for rows in parts
    ]
    return Lexicon.compile(Rows.join([NO_ROWS, *completed]))


class Precedents:
    """What a dictionary does with words of each part of speech."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, dictionary = searcher, searcher.dictionary
        self._dictionary, self._fields = dictionary, FieldTable()
        self._size = tag_size(dictionary.field_names)
        self._noun = int(
            dictionary.unknown_bounds[dictionary.characters.main_classes(np.array(ord("漢"))), 0]
        )

    def completed(self, rows: Rows) -> Rows:
        rows = self._with_features(rows)
        numbers = rows.numbers
        if (numbers[:, [LEFT, RIGHT]] == UNSET).any():
            usual = self.usual_numbers(rows.features)
            np.copyto(numbers[:, :2], usual[:, :2], where=numbers[:, :2] == UNSET)
        numbers[:, POS_ID] = self._pos_ids(numbers[:, LEFT])
        if len(blank := np.flatnonzero(numbers[:, COST] == UNSET)):
            numbers[blank, COST] = self._winning_costs(rows.take(blank))
        return rows

    def usual_numbers(self, features: Strings) -> Array:
        """Ids by the dictionary's own rules if it has them, or else those of most words that
        share the longest beginning of the part of speech; and such a word's POS id and cost."""
        dictionary, table = self._dictionary, self._fields.split(features, MOST_FIELDS)
        usual = np.tile(
            dictionary.unknown.entries[self._noun, :4].astype(np.int64), (len(table), 1)
        )
        tags, numbers = self._kinds
        for size in range(1, self._size + 1):
            known, commonest = np.unique(row_codes(tags[:, :size]), return_index=True)
            wanted = row_codes(np.maximum(table[:, :size], 1))
            found = np.isin(wanted, known)
            usual[found] = numbers[commonest[np.searchsorted(known, wanted[found])]]
        for side, column in (("left", LEFT), ("right", RIGHT)):
            listed = listed_ids(dictionary.definitions, side, table, self._fields)
            valid = (listed >= 0) & (listed < dictionary.connections.shape[column])
            usual[valid, column] = listed[valid]
        return usual

    def tags(self) -> list[list[str]]:
        """The fields of each part of speech, the commonest first."""
        tags = self._kinds[0]
        return [self._fields.texts(tag) for tag in tags[np.sort(distinct_rows(tags)[0])]]

    @lazy
    def _kinds(self) -> tuple[Array, Array]:
        """Each pairing of a part of speech with ids, the commonest first, with its mean cost."""
        system = self._dictionary.system
        tags = np.maximum(self._fields.split(system.features(), self._size), 1)
        numbers = system.entries[:, :4]
        firsts, kinds = distinct_rows(np.hstack([tags, numbers[:, :2]]))
        counts, numbers = np.bincount(kinds), numbers[firsts]
        numbers[:, COST] = np.bincount(kinds, system.entries[:, COST]) / counts
        order = np.argsort(-counts, kind="stable")
        return tags[firsts[order]], numbers[order]

    def _pos_ids(self, lefts: Array) -> Array:
        entries = self._dictionary.system.entries
        by_left = np.zeros(len(self._dictionary.connections), int)
        by_left[entries[:, LEFT]] = entries[:, POS_ID]
        return np.asarray(by_left[lefts])

    def _with_features(self, rows: Rows) -> Rows:
        """A bare word is a noun, as unknown kanji are, and is its own lemma."""
        noun = self._dictionary.unknown.features(slice(self._noun, self._noun + 1)).tolist(
            "replace"
        )
        tag, names = noun[0].split(",")[: self._size], self._dictionary.field_names[self._size :]
        features = [
            text or join_fields([*tag, *(word if name == "lemma" else BLANK for name in names)])
            for word, text in zip(rows.surfaces.tolist(), rows.features.tolist(), strict=True)
        ]
        return rows._replace(features=Strings.of(features))

    def _winning_costs(self, rows: Rows) -> Array:
        """Low enough that the word, standing alone, beats the dictionary's reading of it; and no
        higher than most words with its left id."""
        dictionary, connections = self._dictionary, self._dictionary.connections
        searcher = self._searcher
        found = searcher.find(rows.surfaces)
        numbers, (first, last) = searcher.numbers(found.words[:, ENTRY]), edges(found.bounds)
        before = np.roll(numbers[:, RIGHT], 1)
        before[first] = 0
        steps = numbers[:, COST] + connections[numbers[:, LEFT], before]
        steps[last] += connections[0, numbers[last, RIGHT]]
        left, right = rows.numbers[:, LEFT], rows.numbers[:, RIGHT]
        even = sums(steps, found.bounds) - connections[left, 0] - connections[0, right]
        entries, size = dictionary.system.entries, len(connections)
        counts = np.bincount(entries[:, LEFT], minlength=size)
        means = np.bincount(entries[:, LEFT], entries[:, COST], size) / np.maximum(counts, 1)
        costs = (
            np.minimum(even, np.where(counts, means, np.inf)[left])
            - _HEAD_START * dictionary.cost_factor
        )
        return np.asarray(np.clip(costs, -32_768, 32_767), np.int64)
