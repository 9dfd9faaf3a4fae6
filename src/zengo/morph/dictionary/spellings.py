"""Other spellings for words that were written in a Unicode form that texts are not in."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from zengo.base.strings import Strings
from zengo.morph.dictionary.lexicon import EntryTable

#: A function that returns a text in one of Unicode's normal forms.
NormalForm = Callable[[str], str]

_is_nfc = partial(unicodedata.is_normalized, "NFC")


def composed(text: str) -> str:
    """Return a text with its combining marks joined to their letters, as in NFC.

    NFC would also replace variant kanji such as U+FA19, by which dictionaries tell names apart.
    Those are kept.
    """
    if _is_nfc(text):
        return text
    pieces = []
    for is_stable_alone, characters in groupby(text, _is_nfc):
        run = "".join(characters)
        pieces.append(unicodedata.normalize("NFC", run) if is_stable_alone else run)
    return "".join(pieces)


def respelt_entries(tables: Sequence[EntryTable], forms: Iterable[NormalForm]) -> list[EntryTable]:
    """Return, for each form and table, copies of the entries that the form spells otherwise.

    A spelling that some entry has already is left to that entry. The copies' features are composed.
    """
    surfaces_by_table = [table.surfaces.tolist("replace") for table in tables]
    copies = []
    added_spellings: set[str] = set()
    for form in forms:
        changes_by_table = [_changed_surfaces(surfaces, form) for surfaces in surfaces_by_table]
        spellings = {surface for changes in changes_by_table for surface in changes.values()}
        if not spellings:
            continue
        free_spellings = spellings.difference(added_spellings, *surfaces_by_table)
        added_spellings |= free_spellings
        for table, changes in zip(tables, changes_by_table, strict=True):
            wanted = {row: surface for row, surface in changes.items() if surface in free_spellings}
            if wanted:
                copies.append(_copies(table, wanted))
    return copies


def _changed_surfaces(surfaces: list[str], form: NormalForm) -> dict[int, str]:
    """Return the new surfaces of the rows that a form changes. Mere spaces are no word."""
    return {
        row: surface
        for row, surface in enumerate(map(form, surfaces))
        if surface != surfaces[row] and surface.strip()
    }


def _copies(table: EntryTable, surface_of_row: dict[int, str]) -> EntryTable:
    originals = table.take(np.array(list(surface_of_row)))
    surfaces = Strings.of(list(surface_of_row.values()))
    features = Strings.of([composed(text) for text in originals.features.tolist("replace")])
    return EntryTable(surfaces, originals.params, features)
