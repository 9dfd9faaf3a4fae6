"""`TrainingEntries`: every entry that training scores, and the dictionary that their scores make.

A score is a log weight: a cost divided by minus the dictionary's cost factor.
"""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.lazy import lazy
from zengo.base.strings import Strings
from zengo.morph.dictionary.characters import CODE_LIMIT
from zengo.morph.dictionary.connections import HIGHEST_COST, MOST_IDS
from zengo.morph.dictionary.dictionary import DEFAULT_BOS_FEATURES, Dictionary
from zengo.morph.dictionary.features import FieldNames, tag_length
from zengo.morph.dictionary.field_ids import FieldVocabulary, distinct_rows
from zengo.morph.dictionary.lexicon import (
    COST,
    LEFT_ID,
    N_PARAMS,
    RIGHT_ID,
    SIDES,
    EntryTable,
    Lexicon,
)
from zengo.morph.dictionary.rewriting import fields_needed, read_rewrite_def, rewrite
from zengo.morph.training.templates import MacroInput, default_feature_def, read_feature_def


class EntryGroup(IntEnum):
    """The groups of entries, in the order in which `CorpusArcs` numbers them."""

    KNOWN = 0
    NEW = 1
    UNKNOWN = 2
    GOLD_ONLY = 3
    EDGE = 4  # One entry, for the beginning and the end of a sentence.


class ContextIds(NamedTuple):
    """The left or the right context ids that the new dictionary will have."""

    #: Each entry's id.
    of_entries: Array
    #: Each id's fields. A last column holds its old id where old ids are kept apart, or else 0.
    contexts: Array
    #: For each id, the old id of its first entry.
    old_ids: Array


class TrainingEntries:
    """The entries, with all that templates read of them and with their new context ids.

    Unless training is from scratch, old ids stay apart and old costs are the starting point.
    """

    def __init__(
        self, dictionary: Dictionary, new: EntryTable, names: FieldNames, from_scratch: bool
    ) -> None:
        self._dictionary = dictionary
        self._tag_length = tag_length(names)
        self._from_scratch = from_scratch
        #: What turns the old costs into the scores that training starts from.
        self._base_scale = 0.0 if from_scratch else -1 / dictionary.cost_factor

        edge_features = Strings.of([dictionary.settings.get("bos-feature", DEFAULT_BOS_FEATURES)])
        edge = EntryTable(edge_features, np.zeros((1, N_PARAMS), int), edge_features)
        tables = [dictionary.system.table(), new, dictionary.unknown.table(), new, edge]
        self._table = EntryTable.join(tables)
        #: Each entry's `EntryGroup`.
        self.groups = np.repeat(np.arange(len(EntryGroup)), [table.size for table in tables])
        self.edge_entry = self._table.size - 1

        definitions = dictionary.definitions
        self.templates = read_feature_def(
            definitions.get("feature.def") or default_feature_def(names)
        )
        # The default templates count on the fields as they are.
        rewrite_def = definitions.get("rewrite.def", "") if "feature.def" in definitions else ""
        self._rules = read_rewrite_def(rewrite_def)
        self._vocabulary = FieldVocabulary()
        width = max(len(names), *map(fields_needed, self._rules.values()))
        fields = self._vocabulary.split(self._table.features, width)

        #: The tables that unigram templates read.
        self.unigram_inputs = self._unigram_inputs(fields)
        self.left = self._context_ids("left", fields)
        self.right = self._context_ids("right", fields)

    def base_scores(self) -> Array:
        """Return each entry's score before training."""
        return np.asarray(self._table.params[:, COST] * self._base_scale)

    def base_connection_scores(self, left_ids: Array, right_ids: Array) -> Array:
        """Return the scores before training of the connections between some new ids."""
        old_left_ids = self.left.old_ids[left_ids]
        old_right_ids = self.right.old_ids[right_ids]
        costs = self._dictionary.connections[old_left_ids, old_right_ids]
        return np.asarray(costs * np.float32(self._base_scale))

    def dictionary_with(self, scores: Array, connection_scores: Array) -> Dictionary:
        """Return the dictionary, with its new words, in which everything has these scores."""
        params = self._table.params.copy()
        params[:, LEFT_ID] = self.left.of_entries
        params[:, RIGHT_ID] = self.right.of_entries
        params[:, COST] = self._as_costs(scores)
        system, order = self._system_lexicon
        return replace(
            self._dictionary,
            system=system.with_params(params[order]),
            unknown=self._dictionary.unknown.with_params(params[self.groups == EntryGroup.UNKNOWN]),
            connections=self._as_costs(connection_scores),
            definitions=self._new_definitions(),
            folder=None,
        )

    def _unigram_inputs(self, fields: Array) -> dict[MacroInput, Array]:
        if self._rules["unigram"]:
            fields = rewrite(self._rules["unigram"], fields, self._vocabulary)

        # An unknown entry has no surface of its own. In its place stands the name of its class.
        characters = self._dictionary.characters
        surfaces = self._table.surfaces
        unknown_entries = np.flatnonzero(self.groups == EntryGroup.UNKNOWN)
        class_names = surfaces.take(unknown_entries).tolist()
        classes = characters.main_classes(_first_code_points(surfaces))
        classes[unknown_entries] = [characters.class_names.index(name) for name in class_names]
        _, distinct_ids = surfaces.distinct()
        surface_ids = distinct_ids + 1
        surface_ids[unknown_entries] = 0
        return {
            MacroInput.FIELDS: fields,
            MacroInput.CHARACTER_CLASS: classes[:, None],
            MacroInput.SURFACE: surface_ids[:, None],
        }

    def _context_ids(self, side: str, fields: Array) -> ContextIds:
        rules = self._rules[side]
        if rules:
            contexts = rewrite(rules, fields, self._vocabulary)
        else:
            contexts = fields[:, : self._tag_length]
        # With no rules, only the old ids know which words have contexts of their own.
        keeps_old_ids_apart = not (self._from_scratch and rules)
        old_ids = self._table.params[:, SIDES[side]]
        last_column = old_ids if keeps_old_ids_apart else np.zeros_like(old_ids)
        contexts = np.column_stack([contexts, last_column])

        first_entries, context_of_entry = distinct_rows(contexts)
        if len(first_entries) > MOST_IDS:
            raise InputError(
                f"rewrite.def gives {len(first_entries):,} {side} ids; the limit is {MOST_IDS:,}"
            )
        # The edge of a sentence gets id 0, and the others follow in the order of their entries.
        is_not_edge = np.arange(len(first_entries)) != context_of_entry[self.edge_entry]
        context_of_id = np.lexsort((first_entries, is_not_edge))
        examples = first_entries[context_of_id]
        return ContextIds(
            of_entries=np.argsort(context_of_id)[context_of_entry],
            contexts=contexts[examples],
            old_ids=old_ids[examples],
        )

    @lazy
    def _system_lexicon(self) -> tuple[Lexicon, Array]:
        """The known and the new words compiled, and the entry here that each one there is."""
        n_words = np.count_nonzero(self.groups <= EntryGroup.NEW)
        return Lexicon.compile_with_order(self._table.take(slice(n_words)))

    def _new_definitions(self) -> dict[str, str]:
        """Return the definitions with new lists of ids, or with none if no rules gave the ids."""
        id_lists = {"left-id.def": self.left, "right-id.def": self.right}
        definitions = {
            name: text
            for name, text in self._dictionary.definitions.items()
            if name not in id_lists
        }
        if all(self._rules.values()):
            for name, ids in id_lists.items():
                contexts = self._vocabulary.as_csv(ids.contexts[:, :-1])
                lines = [f"{number} {context}\n" for number, context in enumerate(contexts)]
                definitions[name] = "".join(lines)
        return definitions

    def _as_costs(self, scores: Array) -> Array:
        costs = np.rint(-self._dictionary.cost_factor * scores)
        return np.asarray(np.clip(costs, -HIGHEST_COST, HIGHEST_COST), np.int16)


def _first_code_points(words: Strings) -> Array:
    """Decode the first character of each word. Any that is past U+FFFF gives CODE_LIMIT."""

    def byte(number: int) -> Array:
        positions = np.minimum(words.starts + number, len(words.data) - 1)
        return np.asarray(words.data[positions], np.int32)

    lead = byte(0)
    of_two_bytes = ((lead & 0x1F) << 6) | (byte(1) & 0x3F)
    of_three_bytes = ((of_two_bytes & 0x3FF) << 6) | (byte(2) & 0x3F)
    lengths = [lead < 0x80, lead < 0xE0, lead < 0xF0]
    return np.asarray(np.select(lengths, [lead, of_two_bytes, of_three_bytes], CODE_LIMIT))
