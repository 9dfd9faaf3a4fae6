"""Telling files and tables apart from lists of sentences, among a caller's arguments."""

import os
from collections.abc import Mapping
from typing import Any


def is_corpus(argument: Any) -> bool:
    """Tell whether this is something to read as `zengo.read` does, and not a list of sentences."""
    return names_files(argument) or is_in_memory(argument)


def names_files(argument: Any) -> bool:
    """Tell whether this is a `Path` or a list of them. To a tagger, a string is a text."""
    if isinstance(argument, list | tuple):
        return bool(argument) and all(isinstance(each, os.PathLike) for each in argument)
    return isinstance(argument, os.PathLike)


def is_in_memory(argument: Any) -> bool:
    """Tell whether this is a table, a mapping of columns or a list of records."""
    if isinstance(argument, Mapping):
        return True
    if isinstance(argument, list):
        return bool(argument) and isinstance(argument[0], Mapping)
    return is_dataset(argument) or is_data_frame(argument)


# Neither library is a dependency, and both are slow to import, so their attributes must tell.


def is_dataset(argument: Any) -> bool:
    """Tell whether this is like a `Dataset` of Hugging Face's."""
    return hasattr(argument, "column_names")


def is_data_frame(argument: Any) -> bool:
    """Tell whether this is like a `DataFrame` of pandas'."""
    return hasattr(argument, "columns") and hasattr(argument, "to_csv")
