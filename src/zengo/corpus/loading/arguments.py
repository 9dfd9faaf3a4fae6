"""Telling files and tables apart from lists of sentences, among a caller's arguments."""

import os
from collections.abc import Mapping
from typing import Any


def is_corpus(given: Any) -> bool:
    """Tell whether this is something to read as `zengo.read` does, and not a list of sentences."""
    return names_files(given) or is_in_memory(given)


def names_files(given: Any) -> bool:
    """Tell whether this is a `Path` or a list of them. To a tagger, a string is a text."""
    if isinstance(given, list | tuple):
        return bool(given) and all(isinstance(each, os.PathLike) for each in given)
    return isinstance(given, os.PathLike)


def is_in_memory(given: Any) -> bool:
    """Tell whether this is a table or a list of records. Neither library is imported to see."""
    if isinstance(given, Mapping):
        return True
    if isinstance(given, list):
        return bool(given) and isinstance(given[0], Mapping)
    return hasattr(given, "column_names") or (
        hasattr(given, "columns") and hasattr(given, "to_csv")
    )
