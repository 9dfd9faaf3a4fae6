"""A lexicon's entries as users give them, checked."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import checked_list
from zengo.corpus.resources.lexicons import LexiconEntry

#: Words with their phonemes, which are a list or one string with spaces between them.
Entries = Iterable[tuple[str, Sequence[str] | str]]
#: The most letters or phonemes in a word. Its lattice grows with their product.
LONGEST_ENTRY = 256


def checked_entries(entries: Entries) -> list[LexiconEntry]:
    """Return each word with a list of its phonemes."""
    if isinstance(entries, str | os.PathLike):
        raise InputError(
            "a lexicon must be a list of words with their phonemes here, not a path or a text; "
            "read the file with zengo.read_lexicon"
        )
    checked = []
    for number, entry in enumerate(checked_list("a lexicon", entries)):
        parsed = _parsed(entry)
        if parsed is None:
            raise InputError(f"entry {number}: {entry!r} is not a word and its phonemes")
        word, phonemes = parsed
        if max(len(word), len(phonemes)) > LONGEST_ENTRY:
            raise InputError(f"entry {number}: the limit is {LONGEST_ENTRY} letters or phonemes")
        checked.append(parsed)
    return checked


def _parsed(entry: Any) -> LexiconEntry | None:
    """Return an entry as a word and a list of phonemes, or None if it is not one."""
    if isinstance(entry, str):  # One of two characters would unpack as a pair.
        return None
    try:
        word, pronunciation = entry
        text = pronunciation if isinstance(pronunciation, str) else " ".join(pronunciation)
    except (TypeError, ValueError):
        return None
    phonemes = text.split()
    return (word, phonemes) if isinstance(word, str) and word and phonemes else None
