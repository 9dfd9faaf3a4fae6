"""Other spellings for words that were written in a Unicode form that texts are not in."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from zengo.base.strings import Strings
from zengo.morph.dictionary.lexicon import Rows

_is_nfc = partial(unicodedata.is_normalized, "NFC")


def composed(text: str) -> str:
    """Return a text with its combining marks joined to their letters, as in NFC.

    NFC would also replace variant kanji such as U+FA19, by which dictionaries tell names apart.
    Those are kept.
    """
    if _is_nfc(text):
        return text
    return "".join(
        unicodedata.normalize("NFC", "".join(run)) if is_stable else "".join(run)
        for is_stable, run in groupby(text, _is_nfc)
    )


def respelt(parts: Sequence[Rows], forms: Iterable[Callable[[str], str]]) -> list[Rows]:
    """Return, for each form and part, copies of the rows whose words that form spells otherwise.

    A spelling that some row has already is left to that row. The copies' features are composed.
    """
    surfaces = [part.surfaces.tolist("replace") for part in parts]
    copies = []
    added: set[str] = set()
    for form in forms:
        changes = [_changes(words, form) for words in surfaces]
        wanted = {word for changed in changes for word in changed.values()}
        free = wanted.difference(added, *surfaces) if wanted else wanted
        for part, changed in zip(parts, changes, strict=True):
            spellings = {row: word for row, word in changed.items() if word in free}
            if spellings:
                rows = part.take(np.array([*spellings]))
                features = Strings.of([*map(composed, rows.features.tolist("replace"))])
                copies.append(Rows(Strings.of([*spellings.values()]), rows.numbers, features))
        added |= free
    return copies


def _changes(words: list[str], form: Callable[[str], str]) -> dict[int, str]:
    """Return the words that a form changes, by their rows. Mere spaces are no word."""
    return {
        row: new for row, new in enumerate(map(form, words)) if new != words[row] and new.strip()
    }
