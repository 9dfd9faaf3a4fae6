"""Joint labels: a token's values in several columns, as one label with a tab between them."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError

if TYPE_CHECKING:
    from zengo.base.strings import Strings

SEPARATOR = "\t"
#: A gold column that agrees with another on so many more of its tokens is in the wrong place.
_CLEAR_MARGIN = 0.3


def column_count(labels: Collection[str]) -> int:
    """Return how many columns some labels join. It is 1 unless they all join the same number."""
    counts = {label.count(SEPARATOR) + 1 for label in labels}
    return counts.pop() if len(counts) == 1 else 1


def joined_columns(columns: Sequence["Strings"]) -> "Strings":
    """Return each token's joint label. Each different one is put together only once."""
    from zengo.base.strings import Strings  # Declaring options needs no Numba.

    if len(columns) == 1:
        return columns[0]
    ids = np.zeros(columns[0].size, np.int64)
    for column in columns:
        distinct, own_ids = column.distinct()
        codes = ids * distinct.size + own_ids
        _, first_tokens, ids = np.unique(codes, return_index=True, return_inverse=True)
    rows = zip(*(column.take(first_tokens).tolist() for column in columns), strict=True)
    return Strings.of([SEPARATOR.join(row) for row in rows]).take(ids)


def split_labels(labels: Sequence[str]) -> list[tuple[list[str], Array]]:
    """Return, for each column, its different values and the number of each joint label's."""
    columns = []
    for values in zip(*(label.split(SEPARATOR) for label in labels), strict=True):
        ids = {value: number for number, value in enumerate(dict.fromkeys(values))}
        columns.append((list(ids), np.array([ids[value] for value in values])))
    return columns


def require_same_columns(labels: Sequence[str], gold: Array, predicted: Array) -> None:
    """Refuse gold and predicted labels that join other columns, or the same in another order."""
    n_gold, n_predicted = (
        column_count([labels[number] for number in np.unique(ids)]) for ids in (gold, predicted)
    )
    if n_gold != n_predicted:
        raise InputError(
            f"the predictions have {n_predicted} column(s) and the gold labels {n_gold}; name as "
            "many gold ones with --column"
        )
    if column_count(labels) == 1 or not len(gold):
        return
    # The columns' values are numbered together, so that any two can be compared.
    _, ids = np.unique([label.split(SEPARATOR) for label in labels], return_inverse=True)
    columns = ids.reshape(len(labels), -1).T
    for number, own in enumerate(columns):
        agreements = [_agreement_beyond_chance(own[gold], other[predicted]) for other in columns]
        if max(agreements) > agreements[number] + _CLEAR_MARGIN:
            raise InputError(
                f"gold column {number + 1} matches predicted column {np.argmax(agreements) + 1}, "
                "and not its own; name the columns in the order of the predictions"
            )


def _agreement_beyond_chance(first: Array, second: Array) -> float:
    size = max(first.max(), second.max()) + 1
    by_chance = np.bincount(first, minlength=size) @ np.bincount(second, minlength=size)
    return float(np.mean(first == second) - by_chance / len(first) ** 2)


def by_column(labels: Iterable[str], names: Sequence[str]) -> dict[str, list[str]]:
    """Return a sentence's joint labels as a list for each column."""
    rows = [label.split(SEPARATOR) for label in labels]
    return {name: [row[number] for row in rows] for number, name in enumerate(names)}


def split_names(column: str | None, whole_names: Collection[str] = ()) -> list[str]:
    """Return the columns that an option names. One of `whole_names` may have a comma in it."""
    if column is None:
        return []
    if column.lower() in map(str.lower, whole_names):
        return [column]
    return [name.strip() for name in column.split(",")]


def are_reordered(column: str | None, other: str | None) -> bool:
    """Tell whether two options give the same several names. Numbers mean nothing across files."""
    names, others = (sorted(map(str.lower, split_names(each))) for each in (column, other))
    return len(names) > 1 and names == others and not any(map(str.isdecimal, names))


def column_names(column: str | None, count: int) -> list[str]:
    """Return what results call so many columns: as an option named them, or else by number."""
    names = split_names(column)
    return names if len(set(names)) == count else [str(number + 1) for number in range(count)]
