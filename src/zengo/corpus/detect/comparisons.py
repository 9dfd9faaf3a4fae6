"""Which of two columns is more like the words or the labels, and whether they hold the same."""

from collections.abc import Collection

from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.samples import ENOUGH_ROWS, NEARLY_ALL

#: Words have at least this many times as many different values as their tags.
_LEAST_WORDS_PER_TAG = 3
#: Labels are doubted if there are more than this many for each different word. A few symbols may
#: well have more states than there are symbols, as in an HMM's data, so those are allowed more.
_MOST_LABELS_PER_WORD = 1.25
_MOST_LABELS_PER_SYMBOL = 2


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
    if first.has_single_characters or later.has_tag_shape or later.is_mostly(known_labels):
        return False
    # "NNP Anna" and "nsubj Anna": there are fewer tags than words.
    has_tags = first.has_tag_shape or first.is_mostly(known_labels)
    if has_tags and first.distinct_count <= later.distinct_count:
        return True
    has_far_fewer_values = _LEAST_WORDS_PER_TAG * first.distinct_count <= later.distinct_count
    return len(first.values) >= ENOUGH_ROWS and has_far_fewer_values


def is_likelier_label(first: Column, last: Column) -> bool:
    """Tell whether the first of two columns is more like labels, and the last more like words."""
    if last.has_tag_shape or last.has_io_labels:
        return False
    if first.has_single_characters:
        return first.has_bare_prefixes and not last.has_single_characters
    has_fewer_values = first.distinct_count <= last.distinct_count
    return first.has_io_labels or (first.has_tag_shape and has_fewer_values)


def is_doubtful_label(column: Column, word: Column) -> bool:
    """Tell whether a column is more like words than like labels."""
    if column.has_tag_shape or column.has_io_labels or len(column.values) < ENOUGH_ROWS:
        return False
    if column.distinct_count > NEARLY_ALL * len(column.values):
        return True
    if word.has_single_characters or word.distinct_count < 2:
        return False
    has_few_values = column.distinct_count < ENOUGH_ROWS
    most_per_word = _MOST_LABELS_PER_SYMBOL if has_few_values else _MOST_LABELS_PER_WORD
    return column.distinct_count > most_per_word * word.distinct_count


def repeats_words(column: Column, word: Column) -> bool:
    """Tell whether a column holds the words again, or their lemmas."""
    return column.agreement(word) > 0.5


def share_label_set(first: Column, second: Column) -> bool:
    """Tell whether two columns hold labels from one set, as gold and predicted ones do.

    A column of O alone may be of any set of span labels, except one of syntactic chunks.
    """
    share_types = bool(first.span_types & second.span_types)
    if first.has_phrase_chunks or second.has_phrase_chunks:
        return share_types
    if first.has_labels and second.has_labels:
        is_either_empty = not (first.span_types and second.span_types)
        are_spelt_alike = first.has_span_labels == second.has_span_labels
        return is_either_empty or (are_spelt_alike and share_types)
    earlier, later = sorted((first, second), key=lambda column: column.number)
    # A flag may well agree with labels of 0 and 1.
    if later.is_numeric or earlier.has_single_characters:
        return False
    if _refines(first, second) or _refines(second, first):
        return False
    return earlier.distinct_count > 2 and later.is_mostly(earlier.counts)


def _refines(fine: Column, coarse: Column) -> bool:
    """Tell whether one column's tags often add to the other's, as VBZ does to VB."""
    if len(fine.values) < ENOUGH_ROWS or fine.agreement(coarse) > NEARLY_ALL:
        return False
    return all(map(str.startswith, fine.values, coarse.values))
