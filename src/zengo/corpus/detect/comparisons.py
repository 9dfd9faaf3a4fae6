"""Which of two columns is more like the words or the labels, and whether they hold the same."""

from collections.abc import Collection

from zengo.corpus.detect.profiles import Column

#: With fewer rows than this, the number of different values in a column shows little.
_ENOUGH_ROWS = 20


def is_likelier_word(later: Column, first: Column, known_labels: Collection[str]) -> bool:
    """Tell whether the first of two columns only says something about the words in the later."""
    # "Anna B-PER", "Anna 0.9" and "Anna en": the later is plainly not words.
    if later.has_labels or later.is_numeric or (later.has_one_value and len(later.values) > 2):
        return False
    # "B-PER Anna", "7 Anna", "s1_t7 Anna" and "en Anna": the first is plainly not words.
    if first.has_labels or first.is_numeric or (first.has_ids and not later.has_ids):
        return True
    if first.has_one_value and not later.has_one_value:
        return True
    # "Anna NNP" has the usual order, and "a ae" a letter with its sound.
    if first.has_single_characters or later.has_tag_shape or later.share_of(known_labels) > 0.5:
        return False
    # "NNP Anna" and "nsubj Anna": there are fewer tags than words.
    has_tags = first.has_tag_shape or first.share_of(known_labels) > 0.5
    has_few_values = len(first.values) >= _ENOUGH_ROWS and 3 * first.distinct <= later.distinct
    return (has_tags and first.distinct <= later.distinct) or has_few_values


def is_likelier_label(first: Column, last: Column) -> bool:
    """Tell whether the first of two columns is more like labels, and the last more like words."""
    if last.has_tag_shape or last.has_io_labels:
        return False
    if first.has_single_characters:
        return first.has_bare_prefixes and not last.has_single_characters
    return first.has_io_labels or (first.has_tag_shape and first.distinct <= last.distinct)


def is_doubtful_label(column: Column, word: Column) -> bool:
    """Tell whether a column is more like words than like labels."""
    if column.has_tag_shape or column.has_io_labels or len(column.values) < _ENOUGH_ROWS:
        return False
    if column.distinct > 0.9 * len(column.values):
        return True
    if word.has_single_characters or word.distinct < 2:
        return False
    # A few symbols may well have more states than there are symbols, as in an HMM's data.
    most_per_word = 1.25 if column.distinct >= _ENOUGH_ROWS else 2
    return column.distinct > most_per_word * word.distinct


def repeats_words(column: Column, word: Column) -> bool:
    """Tell whether a column holds the words again, or their lemmas."""
    return column.agreement(word) > 0.5


def are_twins(first: Column, second: Column) -> bool:
    """Tell whether two columns hold labels from one set, as gold and predicted ones do.

    A column of O alone may be of any set of span labels, except one of chunks.
    """
    share_types = bool(first.span_types & second.span_types)
    if first.has_chunks or second.has_chunks:
        return share_types
    if first.has_labels and second.has_labels:
        is_alike = first.has_span_labels == second.has_span_labels
        is_empty = not (first.span_types and second.span_types)
        return is_empty or (is_alike and share_types)
    earlier, later = sorted((first, second), key=lambda column: column.number)
    # A flag may well agree with labels of 0 and 1.
    if later.is_numeric or earlier.has_single_characters:
        return False
    if _refines(first, second) or _refines(second, first):
        return False
    return earlier.distinct > 2 and later.share_of(earlier.counts) > 0.5


def _refines(fine: Column, coarse: Column) -> bool:
    """Tell whether one column's tags often add to the other's, as VBZ does to VB."""
    if len(fine.values) < _ENOUGH_ROWS or fine.agreement(coarse) > 0.9:
        return False
    return all(map(str.startswith, fine.values, coarse.values))
