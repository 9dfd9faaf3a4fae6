"""Reading and setting one entry in a MISC field of CoNLL-U, such as "NER=B-LOC|SpaceAfter=No"."""

from zengo.corpus.detect.treebanks import BARE_ENTRY, EMPTY_VALUES, MISC_ENTRY
from zengo.corpus.text.characters import Offsets

#: Stands for the key of an entry that has none, as in "B-LOC|SpaceAfter=No". No key can be this.
NO_KEY = "="
NO_SPACE = "SpaceAfter=No"


def misc_value(field: str, key: str) -> str:
    """Return the value of a key in any case, or "_" if the field lacks it."""
    offsets = _value_offsets(field, key)
    if offsets is None:
        return "_"
    start, end = offsets
    return field[start:end]


def with_misc_value(field: str, key: str, value: str) -> str:
    """Return a field with this key set, and its other entries as they were."""
    offsets = _value_offsets(field, key)
    if offsets is not None:
        start, end = offsets
        return field[:start] + value + field[end:]
    entry = value if key == NO_KEY else f"{key}={value}"
    return entry if field in EMPTY_VALUES else f"{field}|{entry}"


def _value_offsets(field: str, key: str) -> Offsets | None:
    if key == NO_KEY:
        entry = BARE_ENTRY.search(field)
        return entry.span() if entry else None
    for entry in MISC_ENTRY.finditer(field):
        if entry["key"].lower() == key.lower():
            return entry.span("value")
    return None
