"""Giving out the roles in turn: those that are named, the labels, the words, and the rest."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.roles.inputs import NOT_AN_INPUT, guess_inputs, why_no_input
from zengo.corpus.detect.roles.labels import guess_label_column
from zengo.corpus.detect.roles.nesting import doubtful_layer, layer_groups, shows_nesting, types_in
from zengo.corpus.detect.roles.pool import ColumnPool
from zengo.corpus.detect.sheet import Sheet
from zengo.corpus.options import ALL_COLUMNS, ColumnLayout
from zengo.corpus.read_options import ReadOptions

#: How `zengo tag` heads the columns that it adds.
_TITLE_OF_PREDICTIONS = re.compile(r"predicted(_\d+)?")


@dataclass
class Roles:
    """What each column is for."""

    word: Column
    label: Column | None = None
    predicted: Column | None = None
    #: The further layers of nested spans that follow the labels, and that follow the predictions.
    label_layers: list[Column] = field(default_factory=list)
    predicted_layers: list[Column] = field(default_factory=list)
    #: The further columns that the labels join, and that the predictions do.
    joint_labels: list[Column] = field(default_factory=list)
    joint_predicted: list[Column] = field(default_factory=list)
    inputs: list[Column] = field(default_factory=list)
    #: A sentence opens where one of these changes, and a document where that one does.
    sentence_keys: list[Column] = field(default_factory=list)
    document_key: Column | None = None
    #: A sentence also opens where this column starts to count again.
    position: Column | None = None
    #: By column number, why each of the others is left out.
    left_out: dict[int, str] = field(default_factory=dict)
    #: The constant columns that would be inputs if they varied.
    must_stay_constant: list[Column] = field(default_factory=list)


def column_roles(sheet: Sheet, options: ReadOptions) -> Roles:
    """Return the roles of the columns. Those that the options name are taken as they are."""
    pool = ColumnPool(sheet, options)
    n_joined = len(pool.label_names(options.column))
    predicted = _take_predicted(pool, n_joined) if options.predicted else []
    labels = _take_named(pool, width_before_tagging=sheet.width - len(predicted))
    label = next(iter(labels), None)
    label_layers: list[Column] = []
    if label is None and options.labelled is not False:
        guessed = [pool.take(column) for column in _guess_labels(pool)]
        if guessed:
            label, *label_layers = guessed
    word = pool.named_word or pool.take(pool.word_among(pool.free))
    if label is None and options.labelled and not options.predicted:
        raise _no_labels(pool)

    roles = Roles(word, label, next(iter(predicted), None), label_layers, joint_labels=labels[1:])
    if n_joined > 1:
        roles.joint_predicted = predicted[1:]
    else:
        roles.predicted_layers = predicted[1:]
    _take_keys(pool, roles)
    if pool.named_inputs is None:
        roles.inputs, roles.must_stay_constant = guess_inputs(pool, word, label)
    else:
        roles.inputs = pool.named_inputs
    for column in pool.free:
        if column not in roles.inputs:
            roles.left_out[column.number] = why_no_input(column, label) or NOT_AN_INPUT
    if options.labelled is False:
        roles.label = None
    return roles


def _guess_labels(pool: ColumnPool) -> list[Column]:
    """Return the column of labels, if there is one, and then any further layers of their spans."""
    # A model's extra inputs come straight after the words, and may mark spans too.
    input_count = 0 if pool.named_inputs is not None else (pool.options.inputs or 1) - 1
    groups = layer_groups(pool.free[input_count + (pool.named_word is None) :])
    doubtful = doubtful_layer(groups)
    if doubtful is not None and pool.options.wants_labels:
        raise pool.error(
            f"{doubtful} could hold spans that are nested in those of {groups[0][0]}, or "
            "predictions of them, as only some of its spans are nested; name the labels' --column"
        )
    if groups and shows_nesting(groups[0]):
        return groups[0]
    label = guess_label_column(pool)
    if label is None:
        return []
    # Columns of O alone may have their first spans further down the file.
    group = next((group for group in groups if label in group), [label])
    return group[group.index(label) :]


def _take_predicted(pool: ColumnPool, n_joined: int) -> list[Column]:
    """Take the column whose name says that it has the predictions, or else the last, with layers.

    Unnamed columns are layers of predictions only if they follow gold labels. Predictions that join
    several columns are the last ones.
    """
    named = [column for column in pool.free if names.PREDICTED.fullmatch(column.name)]
    titled = [column for column in pool.free if _TITLE_OF_PREDICTIONS.fullmatch(column.name)]
    if 1 < len(titled) != n_joined and not all(column.has_span_labels for column in titled):
        raise pool.error(
            f"there are {len(titled)} columns of predictions; name as many gold ones with "
            "--column, in the same order"
        )
    if n_joined > 1:
        if len(pool.free) <= n_joined:
            raise pool.error(f"there are too few columns for words and {n_joined} of predictions")
        return [pool.take(column) for column in pool.free[-n_joined:]]
    column = (named or pool.free)[-1]
    groups = layer_groups(pool.free)
    after_gold = [group for gold, group in pairwise(groups) if types_in(gold) & types_in(group)]
    candidates = groups if named else after_gold
    group = next((group for group in candidates if column in group), [column])
    return [pool.take(member) for member in group]


def _named_layout(pool: ColumnPool, width_before_tagging: int) -> ColumnLayout:
    """Return the columns that the user names, or else those that the model remembers."""
    options = pool.options
    if options.names_columns:
        return ColumnLayout.named_by(options)
    if options.layout.width == width_before_tagging:
        return options.layout
    # Joint labels cannot be guessed, so their names apply wherever a header has them.
    joint = {name.lower() for name in pool.label_names(options.layout.column)}
    has_them = len(joint) > 1 and joint <= {column.name.lower() for column in pool.free}
    return ColumnLayout(options.layout.column) if has_them else ColumnLayout()


def _take_named(pool: ColumnPool, width_before_tagging: int) -> list[Column]:
    """Take the columns that the user, the model or the header names. Return the labels'."""
    layout = _named_layout(pool, width_before_tagging)
    pool.named_word = pool.take_named(layout.word_column, "--word-column")
    named = [pool.take_named(name, "--column") for name in pool.label_names(layout.column)]
    labels = [column for column in named if column is not None]
    if layout.input_columns is not None and layout.input_columns != ALL_COLUMNS:
        inputs = [pool.take_named(name, "--input-columns") for name in layout.input_columns]
        pool.named_inputs = [column for column in inputs if column is not None]
    if pool.named_word is None:
        number = names.words_or_text([column.name for column in pool.free])
        if number is not None:
            pool.named_word = pool.take(pool.free[number])
    if layout.input_columns == ALL_COLUMNS:
        label = _take_all(pool, next(iter(labels), None))
        return labels or ([] if label is None else [label])
    return labels


def _take_all(pool: ColumnPool, label: Column | None) -> Column | None:
    """Take the columns as CRF++ does: the word, the inputs and the label. Return the labels'."""
    if pool.named_word is None:
        pool.named_word = pool.take(pool.word_among(pool.free[:1]))
    if label is None and pool.options.labelled is not False and pool.can_spare(pool.free):
        label = pool.take(pool.free[-1])
    inputs = [column for column in pool.free if label is None or column.number < label.number]
    pool.named_inputs = [pool.take(column) for column in inputs]
    return label


def _take_keys(pool: ColumnPool, roles: Roles) -> None:
    """Take the columns that say which sentence and which document a token is in."""
    for column in list(pool.free):
        # An unnamed key stands before the words, and is needed only if blank lines are lacking.
        may_be_key = column.number < roles.word.number and not pool.sheet.has_sentences_of_rows
        if names.DOCUMENT_KEY.fullmatch(column.name):
            roles.document_key = pool.take(column)
        elif names.SENTENCE_KEY.fullmatch(column.name) or (may_be_key and column.is_key):
            roles.sentence_keys.append(pool.take(column))
        elif may_be_key and column.first_position is not None and roles.position is None:
            roles.position = column


def _no_labels(pool: ColumnPool) -> InputError:
    message = f"there is no label column: lines have {pool.sheet.width} field(s)"
    input_count = pool.options.inputs or 1
    if input_count > 1:
        message += (
            f", and the model or the first file has {input_count} inputs; to use the words alone, "
            "train with --input-columns none, or to read every column, add --input-columns all"
        )
    return pool.error(message)
