"""Entries for the gold words that a dictionary lacks."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.entry_defaults import EntryDefaults
from zengo.morph.dictionary.features import BLANK, FieldNames, join_fields, tag_length
from zengo.morph.dictionary.lexicon import EntryTable
from zengo.morph.evaluation.gold import GoldCorpus, Morphology, Tag

#: The row of a word type that needs no new entry.
NO_ROW = -1

#: If more of the gold words than this have tags that the dictionary never uses, its tag set is
#: not the corpus's.
_MOST_FOREIGN_SHARE = 0.25


class NewEntries(NamedTuple):
    """The entries, and the row among them of each of the corpus's word types."""

    table: EntryTable
    row_of_type: Array


def new_entries_for(
    dictionary: Dictionary, names: FieldNames, gold: GoldCorpus, missing_types: list[int]
) -> NewEntries:
    """Return entries for some word types, with the ids and costs that are typical of their tags."""
    row_of_type = np.full(len(gold.types), NO_ROW)
    if not missing_types:
        return NewEntries(EntryTable.empty(), row_of_type)

    defaults = EntryDefaults(dictionary)
    morphologies = gold.morphologies(names)
    missing_tags = {type_id: morphologies[type_id].tag for type_id in missing_types}
    tag_fields = _dictionary_tag_fields(set(missing_tags.values()), defaults, names, gold)
    # A dictionary with fewer words than the corpus is only a seed, and may lack any tag.
    if dictionary.system.size > len(gold.types):
        foreign_tags = {
            type_id: tag for type_id, tag in missing_tags.items() if tag not in tag_fields
        }
        _require_same_tag_set(foreign_tags, gold)

    rows: dict[tuple[str, str], int] = {}
    has_dictionary_layout = gold.field_names in (None, names)
    for type_id in missing_types:
        word_type = gold.types[type_id]
        if has_dictionary_layout:
            fields = _padded(list(word_type.fields), len(names))
        else:
            fields = _in_dictionary_layout(morphologies[type_id], tag_fields, names)
        row_of_type[type_id] = rows.setdefault((word_type.surface, join_fields(fields)), len(rows))

    surfaces = Strings.of([surface for surface, _ in rows])
    features = Strings.of([features for _, features in rows])
    return NewEntries(EntryTable(surfaces, defaults.params(features), features), row_of_type)


def _dictionary_tag_fields(
    gold_tags: set[Tag], defaults: EntryDefaults, names: FieldNames, gold: GoldCorpus
) -> dict[Tag, list[str]]:
    """Return the fields of the dictionary's commonest tag that matches each gold tag, if any."""
    dictionary_tags = [(Morphology.of(fields, names).tag, fields) for fields in defaults.tags()]
    tag_fields = {}
    for gold_tag in gold_tags:
        for tag, fields in dictionary_tags:
            if gold.tag_matches(gold_tag, tag):
                tag_fields[gold_tag] = fields
                break
    return tag_fields


def _require_same_tag_set(foreign_tags: dict[int, Tag], gold: GoldCorpus) -> None:
    """Refuse a corpus in which the word types with these tags are too common."""
    type_counts = np.bincount(gold.type_ids)
    tag_counts = Counter[Tag]()
    for type_id, tag in foreign_tags.items():
        tag_counts[tag] += type_counts[type_id]
    share = tag_counts.total() / gold.n_words
    if share > _MOST_FOREIGN_SHARE:
        [(commonest, _)] = tag_counts.most_common(1)
        raise InputError(
            f"{share:.0%} of the gold words have tags, such as {'-'.join(commonest)}, that the "
            "dictionary never uses; choose one with the corpus's tag set"
        )


def _in_dictionary_layout(
    morphology: Morphology, tag_fields: dict[Tag, list[str]], names: FieldNames
) -> list[str]:
    length = tag_length(names)
    tag = tag_fields.get(morphology.tag)
    if not tag:  # Its parts fill the fields in turn, and the last field takes all that are left.
        last_field = "-".join(morphology.tag[length - 1 :]) or BLANK
        tag = [*morphology.tag[: length - 1], last_field]
    details = {"lemma": morphology.lemma, "reading": morphology.reading}
    return [*_padded(tag, length)[:length], *(details.get(name, BLANK) for name in names[length:])]


def _padded(fields: list[str], length: int) -> list[str]:
    return fields + [BLANK] * (length - len(fields))
