"""The values of the option `gazetteer`: files, and phrases that are given in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from zengo.base.errors import InputError

#: What a model file's options have in place of phrases, which its arrays hold already.
IN_MEMORY = "<phrases in memory>"
#: The type of the phrases of a set. Those of a file have the file's name.
_DEFAULT_TYPE = "phrases"


@dataclass(frozen=True)
class Phrases:
    """A word list in memory."""

    #: Each phrase with its type, as the lines of a file would give them.
    entries: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        return f"<{len(self.entries):,} phrases in memory>"


def word_lists_in(value: Any) -> list[Any]:
    """Return what a user gave as a gazetteer, with each word list as a path or as `Phrases`."""
    if value is None:
        return []
    is_several = _is_collection(value) and not isinstance(value, Mapping | Set)
    word_lists: list[Any] = []
    pairs = []
    for item in value if is_several else [value]:
        if isinstance(item, str | os.PathLike | Phrases):
            word_lists.append(item)
        elif isinstance(item, Mapping):
            word_lists.append(_phrases(_pairs_in_mapping(item)))
        elif isinstance(item, Set):
            word_lists += _word_lists_in_set(item)
        else:
            pairs.append(item)
    return [*word_lists, _phrases(pairs)] if pairs else word_lists


def _word_lists_in_set(members: Set[Any]) -> list[Any]:
    """Return a set's strings and pairs as one word list. Only a `Path` in it names a file."""
    paths = []
    pairs = []
    for member in _in_order(members):
        if isinstance(member, os.PathLike):
            paths.append(member)
        else:
            pairs.append((member, _DEFAULT_TYPE) if isinstance(member, str) else member)
    return paths if paths and not pairs else [*paths, _phrases(pairs)]


def _pairs_in_mapping(phrases_by_type: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    for phrase_type, phrases in phrases_by_type.items():
        if not _is_collection(phrases):
            advice = "for a mapping from phrases to their types, pass its items()"
            if isinstance(phrases, os.PathLike):
                advice = "files go in a list, and give the types themselves"
            raise InputError(
                f"gazetteer[{phrase_type!r}] must be a list of that type's phrases, not "
                f"{phrases!r}; {advice}"
            )
        for phrase in _in_order(phrases):
            yield phrase, phrase_type


def _phrases(pairs: Iterable[Any]) -> Phrases:
    """Return checked pairs. Blank phrases are left out, as a file's blank lines are."""
    entries = map(_checked_entry, pairs)
    return Phrases(tuple((phrase, phrase_type) for phrase, phrase_type in entries if phrase))


def _checked_entry(pair: Any) -> tuple[str, str]:
    match pair:
        case (str(phrase), str(phrase_type)) if phrase_type.strip():
            if "\0" in phrase + phrase_type:
                raise InputError(f"the gazetteer's entry {pair!r} has a NUL character")
            return phrase.strip(), phrase_type.strip()
    raise InputError(
        f"the gazetteer has {pair!r}, which is not a phrase and its type, both as strings"
    )


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _in_order(values: Iterable[Any]) -> Iterable[Any]:
    """Sort a set, whose own order would give another model file in each process."""
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else values
