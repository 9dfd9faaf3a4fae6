"""Guessing which column holds the labels: by its name, by its values, or else by its place."""

from itertools import dropwhile

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import (
    is_doubtful_label,
    is_likelier_label,
    repeats_words,
    share_label_set,
)
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.roles.pool import ColumnPool, has_key_name
from zengo.spans.scheme import OUTSIDE

#: Unless they are poor, predictions agree with the gold labels this well by Cohen's kappa.
_KAPPA_OF_A_COPY = 0.7


def guess_label_column(pool: ColumnPool) -> Column | None:
    """Return the free column that holds the labels, or None if none can be spared for them."""
    candidates = _candidates(pool)
    if not pool.can_spare(candidates):
        return None
    named = [column for column in candidates if names.LABELS.fullmatch(column.name)]
    if named:
        return _one_of_named(pool, named)
    label = (
        _with_known_labels(pool, candidates)
        or _with_span_labels(pool, candidates)
        or _by_place(pool, candidates)
    )
    return None if label is None else _gold_beside(label, pool, candidates)


def _candidates(pool: ColumnPool) -> list[Column]:
    """Return the free columns, without those that only number things."""
    if _holds_frames(pool):
        return pool.free
    columns = pool.free
    if pool.named_word is not None:
        columns = [column for column in columns if not has_key_name(column)]
    return list(dropwhile(lambda column: _numbers_the_words(column, pool), columns))


def _numbers_the_words(column: Column, pool: ColumnPool) -> bool:
    """Tell whether a column comes before the words, and numbers them or their sentences."""
    if not (column.counts_up or column.is_key):
        return False
    if pool.named_word is not None:
        return column.number < pool.named_word.number
    # If only tags follow numbers, the numbers are the words.
    later = [other for other in pool.free if other.number > column.number]
    return not all(other.has_labels or other.has_tag_shape for other in later)


def _holds_frames(pool: ColumnPool) -> bool:
    """Tell whether all the inputs are numbers, so that none is a word and all are needed."""
    if pool.named_word is not None or len(pool.free) < 2:
        return False
    *inputs, last = pool.free
    return all(column.is_numeric for column in inputs) and (len(inputs) > 1 or last.is_numeric)


def _one_of_named(pool: ColumnPool, named: list[Column]) -> Column:
    """Choose among the columns whose names say that they are labels."""
    fitting = [column for column in named if column.is_mostly(pool.options.known_labels)] or named
    if len(fitting) > 1 and pool.options.wants_labels:
        raise _undecided(pool, fitting)
    return fitting[0]


def _with_known_labels(pool: ColumnPool, candidates: list[Column]) -> Column | None:
    """Return the column that has most of the model's labels, or the last if that is close."""
    known = pool.options.known_labels
    # O is in every set of span labels, so it does not show which column is the model's.
    telling = set(known) - {OUTSIDE}
    fitting = [each for each in candidates if each.is_mostly(known) and each.share_of(telling)]
    return max(reversed(fitting), key=lambda each: round(each.share_of(known), 1), default=None)


def _with_span_labels(pool: ColumnPool, candidates: list[Column]) -> Column | None:
    """Return the last column that marks spans."""
    last = candidates[-1]
    if pool.named_inputs is None and not pool.sheet.header:
        # The model's extra inputs come straight after the words, and may mark spans too.
        input_count = pool.options.inputs or 1
        candidates = [candidates[0], *candidates[input_count:]]
    with_spans = [column for column in candidates if column.has_span_labels]
    if not with_spans:
        return None
    if last.has_io_labels or last.has_bare_prefixes:  # Such as PER or B, after syntactic chunks.
        return last
    # O alone after entities is an empty level of nesting. After chunks it is no entities.
    with_types = [column for column in with_spans if column.span_types]
    if with_types and not with_types[-1].has_phrase_chunks:
        return with_types[-1]
    return with_spans[-1]


def _by_place(pool: ColumnPool, candidates: list[Column]) -> Column | None:
    """Return the last column that could be labels, unless the first is more like them."""
    if _holds_frames(pool):
        return candidates[-1]
    options = pool.options
    varied = [column for column in candidates if not column.is_constant]
    if not pool.can_spare(varied):
        if not options.wants_labels:
            return None
        varied = candidates
    word = pool.word_among(varied[:-1])
    # Labels may come before words that were named, but otherwise they come after.
    others = varied if pool.named_word else [each for each in varied if each.number > word.number]
    plausible = [each for each in others if not (repeats_words(each, word) or each.has_measures)]
    last = (plausible or others)[-1]
    if pool.named_word is None and is_likelier_label(word, last):
        return word
    is_unconfirmed = options.wants_labels and options.format == "auto"
    if is_unconfirmed and is_doubtful_label(last, word):
        raise pool.error(
            f"{last} has too many different values to be sure that it holds the labels; name the "
            "labels' --column"
        )
    return last


def _gold_beside(label: Column, pool: ColumnPool, candidates: list[Column]) -> Column:
    """Return the first column that has the same kind of labels as this one.

    The later ones then hold predictions, or inner spans.
    """
    word = pool.word_among([column for column in candidates if column is not label])
    alike = [
        column
        for column in candidates
        if column is label or (column is not word and share_label_set(column, label))
    ]
    if len(alike) < 2 or not pool.can_spare(candidates, len(alike)):
        return label
    first = alike[0]
    last = alike[-1]
    least_outside = min(column.share_of({OUTSIDE}) for column in alike)
    has_most_spans = first.has_labels and first.share_of({OUTSIDE}) == least_outside
    # Only a model's predictions are sure to have none but its own labels.
    is_tagged = last.share_of(pool.options.known_labels) == 1
    is_clear = has_most_spans or is_tagged or first.kappa(last) > _KAPPA_OF_A_COPY
    if not is_clear and pool.options.wants_labels:
        raise _undecided(pool, alike)
    return first


def _undecided(pool: ColumnPool, columns: list[Column]) -> InputError:
    listed = " and ".join(map(str, columns))
    return pool.error(f"{listed} could each be the labels; name one with --column")
