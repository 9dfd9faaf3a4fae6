"""From a flat vector of weights to the costs of entries and of connections."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.features import FieldTable, Names, distinct_rows, tag_size
from zengo.morph.dictionary.lexicon import COST, LEFT, MOST_IDS, RIGHT, Lexicon, Rows
from zengo.morph.dictionary.rewriting import fields_read, read_rewriting, rewrite, spelt
from zengo.morph.training.templates import default_templates, read_templates

_KNOWN, _NEW, _UNKNOWN, _GOLD_ONLY, _EDGE = range(5)


class Entries:
    """Every entry in the order of `Arcs`, and last the edge of a sentence, with the context ids
    that they will have. When adapting, old ids stay apart and old costs are the starting point."""

    def __init__(self, dictionary: Dictionary, new: Rows, names: Names, adapt: bool) -> None:
        self.dictionary, definitions = dictionary, dictionary.definitions
        edge = Strings.of([dictionary.settings.get("bos-feature", "BOS/EOS")])
        unknown = dictionary.unknown.rows()
        groups = (
            dictionary.system.rows(),
            new,
            unknown,
            new,
            Rows(edge, np.zeros((1, 4), int), edge),
        )
        self.rows = Rows.join(groups)
        self.origin = np.repeat(np.arange(5), [len(x.numbers) for x in groups])
        self.edge, self._adapt = len(self.origin) - 1, adapt
        self.by_entry, self.by_pair = read_templates(
            definitions.get("feature.def") or default_templates(names)
        )
        rules = read_rewriting(
            definitions.get("rewrite.def", "") if "feature.def" in definitions else ""
        )
        self._fields = fields = FieldTable()
        table = fields.split(self.rows.features, max(len(names), *map(fields_read, rules.values())))

        classes = dictionary.characters.main_classes(_first_codes(self.rows.surfaces))
        classes[self.origin == _UNKNOWN] = [
            *map(dictionary.characters.names.index, unknown.surfaces.tolist())
        ]
        self.tables = {
            "fields": rewrite(rules["unigram"], table, fields) if rules["unigram"] else table,
            "class": classes[:, None],
            "surface": ((self.rows.surfaces.distinct()[1] + 1) * (self.origin != _UNKNOWN))[
                :, None
            ],
        }
        #: By side: each entry's id, each id's fields and each id's old one.
        self.ids = np.empty((2, len(table)), np.int64)
        self.contexts = list[Array]()
        self._old_ids = list[Array]()
        for side, column in (("left", LEFT), ("right", RIGHT)):
            old = self.rows.numbers[:, column]
            context = (
                rewrite(rules[side], table, fields) if rules[side] else table[:, : tag_size(names)]
            )
            # With no rules, only the old ids know which words have contexts of their own.
            context = np.column_stack([context, old * (adapt or not rules[side])])
            firsts, kinds = distinct_rows(context)
            order = np.lexsort((firsts, np.arange(len(firsts)) != kinds[self.edge]))
            if len(order) > MOST_IDS:
                raise InputError(
                    f"rewrite.def gives {len(order):,} {side} ids; the limit is {MOST_IDS:,}"
                )
            self.ids[column] = np.argsort(order)[kinds]
            self.contexts.append(context[firsts[order]])
            self._old_ids.append(old[firsts[order]])
        self._has_rules = all(rules.values())

    def base_scores(self) -> Array:
        return np.asarray(self.rows.numbers[:, COST] * (-self._adapt / self.dictionary.cost_factor))

    def base_links(self, lefts: Array, rights: Array) -> Array:
        costs = self.dictionary.connections[
            self._old_ids[LEFT][lefts], self._old_ids[RIGHT][rights]
        ]
        return np.asarray(costs * np.float32(-self._adapt / self.dictionary.cost_factor))

    @lazy
    def _compiled(self) -> tuple[Lexicon, Array]:
        return Lexicon.compile_in_order(self.rows.take(np.flatnonzero(self.origin <= _NEW)))

    def dictionary_with(self, scores: Array, links: Array) -> Dictionary:
        old, (system, order) = self.dictionary, self._compiled
        numbers = self.rows.numbers.copy()
        numbers[:, [LEFT, RIGHT]], numbers[:, COST] = self.ids.T, self._costs(scores)
        definitions = {
            k: v for k, v in old.definitions.items() if k not in ("left-id.def", "right-id.def")
        }
        for side, context in zip(
            ("left", "right"), self.contexts if self._has_rules else (), strict=False
        ):
            lines = enumerate(spelt(context[:, :-1], self._fields))
            definitions[f"{side}-id.def"] = "".join(f"{number} {text}\n" for number, text in lines)
        return replace(
            old,
            system=system.renumbered(numbers[order]),
            unknown=old.unknown.renumbered(numbers[self.origin == _UNKNOWN]),
            connections=self._costs(links),
            definitions=definitions,
            folder=None,
        )

    def _costs(self, scores: Array) -> Array:
        return np.asarray(
            np.clip(np.rint(-self.dictionary.cost_factor * scores), -32_767, 32_767), np.int16
        )


class Features:
    """A weight for each feature that the used entries and pairs (left id, right id) have. Their
    scores, end to end, are `base + matrix @ weights`."""

    def __init__(self, entries: Entries, used: Array, lefts: Array, rights: Array) -> None:
        self._entries, self.size = entries, 0
        # Where an entry came from is a feature too, since it says how often such an arc is right.
        codes = [entries.origin + 1, *(x.codes(entries.tables) for x in entries.by_entry)]
        self._of_entries = [self._numbered(each, each[used]) for each in codes]
        self._of_pairs, by_pair = list[tuple[Array, Array, Array]](), []
        for template in entries.by_pair:
            sides = [
                template.codes({name: x})
                for name, x in zip(("after", "before"), entries.contexts, strict=True)
            ]
            (afters, after), (befores, before) = (np.unique(x, return_inverse=True) for x in sides)
            cells = np.zeros((len(afters), len(befores)), bool)
            cells[after[lefts], before[rights]] = True
            cells[afters == 0], cells[:, befores == 0] = False, False
            table = np.full(cells.shape, -1, np.int32)
            table[cells] = self.size + np.arange(count := np.count_nonzero(cells))
            self.size += int(count)
            self._of_pairs.append((after, before, table))
            by_pair.append(table[after[lefts], before[rights]])
        blocks = [each[used] for each in self._of_entries], by_pair or [np.full(len(lefts), -1)]
        self.matrix = sparse.vstack(
            [self._marks(np.stack(block, axis=1)) for block in blocks], "csr"
        )
        self.base = np.append(entries.base_scores()[used], entries.base_links(lefts, rights))

    def dictionary(self, weights: Array) -> Dictionary:
        entries, padded = self._entries, np.append(weights, np.float32(0))  # -1 is no feature.
        scores = entries.base_scores() + sum(padded[numbers] for numbers in self._of_entries)
        links = entries.base_links(*np.ix_(*(np.arange(len(x)) for x in entries.contexts)))
        for after, before, table in self._of_pairs:
            links += padded[table][:, before][after]
        return entries.dictionary_with(scores, links)

    def _numbered(self, codes: Array, seen: Array) -> Array:
        known = np.unique(seen[seen != 0])
        at = np.searchsorted(known, codes)
        numbers = np.where(
            (np.append(known, known.dtype.type(0))[at] == codes) & (codes != 0), self.size + at, -1
        )
        self.size += len(known)
        return np.asarray(numbers, np.int32)

    def _marks(self, numbers: Array) -> sparse.csr_array:
        present = numbers >= 0
        parts = (
            np.ones(np.count_nonzero(present)),
            numbers[present],
            bounds_of(present.sum(axis=1)).astype(np.int32),
        )
        return sparse.csr_array(parts, (len(numbers), self.size))


def _first_codes(words: Strings) -> Array:
    """The code point that opens each word; past U+FFFF, just some number that is too."""
    a, b, c = (
        words.data[np.minimum(words.starts + n, len(words.data) - 1)].astype(np.int32)
        for n in range(3)
    )
    two = (a & 0x1F) << 6 | b & 0x3F
    three = (two & 0x3FF) << 6 | c & 0x3F
    return np.asarray(np.select([a < 0x80, a < 0xE0, a < 0xF0], [a, two, three], 0x10000))
