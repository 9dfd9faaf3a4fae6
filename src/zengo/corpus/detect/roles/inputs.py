"""Guessing which columns are extra inputs. None may give the labels away."""

from typing import NamedTuple

from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import share_label_set
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.roles.pool import ColumnPool, has_key_name

#: The reasons for leaving a column out, as the summary gives them.
OTHER_LABELS = "other labels"
NOT_AN_INPUT = "not an input"
_CONSTANT = "constant"
_NUMBERS = "numbers"


class GuessedInputs(NamedTuple):
    """The extra inputs, and the constant columns that would be inputs too if they varied."""

    inputs: list[Column]
    must_stay_constant: list[Column]


def guess_inputs(pool: ColumnPool, word: Column, label: Column | None) -> GuessedInputs:
    """Choose the extra inputs among the free columns."""
    options = pool.options
    candidates = _beside_words(pool, word, label)
    if word.is_numeric and all(column.is_numeric for column in candidates):
        return GuessedInputs(candidates, [])  # They are frames.
    reasons = {column: why_no_input(column, label) for column in candidates}
    # If no labels are wanted, there are none to give away.
    harmless = (None, OTHER_LABELS) if options.labelled is False else (None,)
    suitable = [column for column in candidates if reasons[column] in harmless]
    if options.inputs is None:
        constant = [column for column in candidates if reasons[column] == _CONSTANT]
        return GuessedInputs(suitable, constant)

    # A model may read a column that is constant in this one file, or one of span labels.
    spare = [
        column
        for column in candidates
        if column not in suitable and not (column.name and reasons[column] == _NUMBERS)
    ]
    return GuessedInputs(_exactly(options.inputs - 1, suitable, spare, pool), [])


def why_no_input(column: Column, label: Column | None) -> str | None:
    """Return why a column should not be an input, if it should not."""
    if has_key_name(column):
        return _NUMBERS
    is_like_labels = label is not None and share_label_set(column, label)
    if column.has_span_labels or is_like_labels or names.GIVEAWAY.fullmatch(column.name):
        return OTHER_LABELS if column.span_types else NOT_AN_INPUT
    if column.is_constant:
        return _CONSTANT
    return _NUMBERS if column.counts_up and len(column.values) > 2 else None


def _beside_words(pool: ColumnPool, word: Column, label: Column | None) -> list[Column]:
    """Return the free columns that stand where an extra input may."""
    if pool.sheet.header:
        return [column for column in pool.free if column.number > word.number or not column.is_key]
    end = label.number if label and label.number > word.number else pool.sheet.width
    return [column for column in pool.free if word.number < column.number < end]


def _exactly(
    count: int, suitable: list[Column], spare: list[Column], pool: ColumnPool
) -> list[Column]:
    """Return as many extra inputs as the model reads, making up any lack from the spare columns."""
    if len(suitable) > count > 0:
        raise pool.error(
            f"there are {len(suitable)} columns of extra inputs, but the model reads {count}; "
            "name them with --input-columns"
        )
    placeholders_last = sorted(spare, key=lambda column: column.has_only_placeholders)
    chosen = [*suitable, *placeholders_last][:count]
    return sorted(chosen, key=lambda column: column.number)
