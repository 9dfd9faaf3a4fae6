"""Which of two columns is more like the words or the labels, and whether they hold the same."""

from collections.abc import Collection

from zengo.corpus.detect.profiles import Column

#: With fewer rows than this, the number of different values in a column shows little.
_ENOUGH_ROWS = 20


def is_likelier_word(later: Column, first: Column, known_labels: Collection[str]) -> bool:
    """Tell whether the first of two columns only says something about the words in the later."""
    if later.has_labels or later.is_numeric or (later.has_one_value and len(later.values) > 2):
        return False
    if first.has_labels or first.is_numeric or (first.has_ids and not later.has_ids):
        return True
    if first.has_one_value and not later.has_one_value:
        return True
    if first.has_letters or later.has_tag_shape or later.share_of(known_labels) > 0.5:
        return False
    has_tags = first.has_tag_shape or first.share_of(known_labels) > 0.5
    has_few_values = len(first.values) >= _ENOUGH_ROWS and 3 * first.distinct <= later.distinct
    return (has_tags and first.distinct <= later.distinct) or has_few_values


def is_likelier_label(first: Column, last: Column) -> bool:
    """Tell whether the first of two columns is more like labels, and the last more like words."""
    if last.has_tag_shape or last.has_io_labels:
        return False
    if first.has_letters:
        has_bare_prefixes = "B" in first.counts and first.share_of({*"BIOESMLU"}) == 1
        return has_bare_prefixes and not last.has_letters
    return first.has_io_labels or (first.has_tag_shape and first.distinct <= last.distinct)


def is_doubtful_label(column: Column, word: Column) -> bool:
    """Tell whether a column is more like words than like labels."""
    if column.has_tag_shape or column.has_io_labels or len(column.values) < _ENOUGH_ROWS:
        return False
    is_more_varied = not word.has_letters and column.distinct > 2 * word.distinct > 2
    return column.distinct > 0.9 * len(column.values) or is_more_varied


def repeats_words(column: Column, word: Column) -> bool:
    """Tell whether a column holds the words again, or their lemmas."""
    return column.agreement(word) > 0.5


def are_twins(first: Column, second: Column) -> bool:
    """Tell whether two columns hold labels from one set, as gold and predicted ones do."""
    if first.has_labels and second.has_labels:
        is_alike = first.has_span_labels == second.has_span_labels
        is_empty = not (first.span_types and second.span_types)
        return is_empty or (is_alike and bool(first.span_types & second.span_types))
    earlier, later = sorted((first, second), key=lambda column: column.number)
    if later.is_numeric or earlier.has_letters:  # A flag may well agree with labels of 0 and 1.
        return False
    return earlier.distinct > 2 and later.share_of(earlier.counts) > 0.5
