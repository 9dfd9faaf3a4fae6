"""Which column of a file with a token on each line holds the words, and which the labels."""

from dataclasses import dataclass, field
from itertools import dropwhile

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import (
    are_twins,
    is_doubtful_label,
    is_likelier_label,
    is_likelier_word,
    repeats_words,
)
from zengo.corpus.detect.profiles import PLACEHOLDERS, Column
from zengo.corpus.detect.sheet import Grid
from zengo.corpus.options import ALL_COLUMNS, ColumnLayout
from zengo.corpus.read_options import ReadOptions
from zengo.spans.scheme import OUTSIDE

OTHER_LABELS = "other labels"
_CONSTANT = "constant"
_NUMBERS = "numbers"
_UNUSED = "not an input"
_KEY_NAMES = names.BOOKKEEPING, names.SENTENCE_KEY, names.DOCUMENT_KEY
#: Unless they are poor, predictions agree with the gold labels this well by Cohen's kappa.
_KAPPA_OF_A_COPY = 0.7


@dataclass
class Roles:
    """What each column is for."""

    word: Column
    label: Column | None = None
    predicted: Column | None = None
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


def find_column(columns: list[Column], wanted: str, option: str, source: str) -> Column:
    """Return the column that has this name or this number."""
    for column in columns:
        if wanted.lower() in (column.name.lower(), str(column.number + 1)):
            return column
    known = ", ".join(column.name for column in columns if column.name)
    choices = f"a number from 1 to {len(columns)}" + (f" or one of {known}" if known else "")
    raise InputError(f"{source}: {option} must be {choices}, not {wanted!r}")


def column_roles(grid: Grid, options: ReadOptions) -> Roles:
    """Return the roles of the columns. Those that the options name are taken as they are."""
    return _RoleFinder(grid, options).roles()


class _RoleFinder:
    """Gives out the roles in turn: those that are named, the labels, the words, and the rest.

    `options.labelled` is True if labels are required, False if no column is labels, and None if
    any labels are to be taken. `options.inputs` counts the words among the inputs.
    """

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid = grid
        self._options = options
        self._free = list(grid.columns)  # Those that have no role yet.
        self._word: Column | None = None
        self._extra_inputs: list[Column] | None = None

    def roles(self) -> Roles:
        options = self._options
        predicted = self._take_predicted()
        label = self._take_named()
        if label is None and options.labelled is not False:
            label = self._take_label()
        word = self._word or self._remove(self._likely_word(self._free))
        if label is None and options.labelled and not options.predicted:
            raise self._no_labels()

        roles = Roles(word, label, predicted)
        self._take_keys(roles)
        if self._extra_inputs is None:
            self._choose_inputs(roles)
        else:
            roles.inputs = self._extra_inputs
        for column in self._free:
            if column not in roles.inputs:
                roles.left_out[column.number] = _unfit_as_input(column, label) or _UNUSED
        if options.labelled is False:
            roles.label = None
        return roles

    def _remove(self, column: Column) -> Column:
        self._free.remove(column)
        return column

    def _take_predicted(self) -> Column | None:
        if not self._options.predicted:
            return None
        named = [x for x in self._free if names.PREDICTED.fullmatch(x.name)]
        return self._remove((named or self._free)[-1])

    def _named_layout(self) -> ColumnLayout:
        """Return the columns that the user names, or else those that the model remembers."""
        options = self._options
        if options.names_columns:
            return ColumnLayout(options.column, options.word_column, options.input_columns)
        width = self._grid.width - 1 if options.predicted else self._grid.width
        return options.layout if options.layout.width == width else ColumnLayout()

    def _take_named(self) -> Column | None:
        """Take the columns that the user, the model or the header names. Return the labels'."""
        options, named = self._options, self._named_layout()
        self._word = self._take(named.word_column, "--word-column")
        label = self._take(named.column, "--column")
        if named.input_columns not in (None, ALL_COLUMNS):
            taken = [self._take(x, "--input-columns") for x in named.input_columns or ()]
            self._extra_inputs = [*filter(None, taken)]
        number = names.first_named([x.name for x in self._free], names.WORDS, names.TEXT)
        if self._word is None and number is not None:
            self._word = self._remove(self._free[number])
        if named.input_columns == ALL_COLUMNS:  # As in CRF++: the word first, the label last.
            self._word = self._word or self._remove(self._likely_word(self._free[:1]))
            if label is None and options.labelled is not False and self._can_spare(self._free):
                label = self._remove(self._free[-1])
            self._extra_inputs = [x for x in self._free if label is None or x.number < label.number]
            self._free = [x for x in self._free if x not in self._extra_inputs]
        return label

    def _take(self, wanted: str | None, option: str) -> Column | None:
        if wanted is None:
            return None
        source = self._grid.source
        try:
            column = find_column(self._grid.columns, wanted, option, source)
            if column not in self._free:
                raise InputError(f"{source}: {option} names {column}, which has another use")
        except InputError:
            if self._options.predicted:  # The option is for the gold file, which may differ.
                return None
            raise
        return self._remove(column)

    def _can_spare(self, columns: list[Column], count: int = 1) -> bool:
        """Tell whether so many of these columns can be labels, and leave enough for the inputs."""
        extra_inputs = 0 if self._extra_inputs is not None else (self._options.inputs or 1) - 1
        return len(columns) - count >= extra_inputs + (self._word is None)

    def _candidates(self) -> list[Column]:
        """Return the free columns, without those that only keep the books."""
        if self._holds_frames():
            return self._free
        columns = self._free
        if self._word is not None:
            columns = [x for x in columns if not _has_key_name(x)]
        return list(dropwhile(self._numbers_the_words, columns))

    def _numbers_the_words(self, column: Column) -> bool:
        """Tell whether a column comes before the words, and numbers them or their sentences."""
        if not (column.counts_up or column.is_key):
            return False
        if self._word is not None:
            return column.number < self._word.number
        # If only tags follow numbers, the numbers are the words.
        later = [x for x in self._free if x.number > column.number]
        return any(not (x.has_labels or x.has_tag_shape) for x in later)

    def _holds_frames(self) -> bool:
        """Tell whether all the inputs are numbers, so that none is a word and all are needed."""
        if self._word is not None or len(self._free) < 2:
            return False
        *inputs, last = self._free
        return all(x.is_numeric for x in inputs) and (len(inputs) > 1 or last.is_numeric)

    def _take_label(self) -> Column | None:
        candidates = self._candidates()
        if not self._can_spare(candidates):
            return None
        named = [column for column in candidates if names.LABELS.fullmatch(column.name)]
        if named:
            return self._remove(self._one_of(named))
        label = (
            self._with_known_labels(candidates)
            or self._with_span_labels(candidates)
            or self._by_place(candidates)
        )
        return None if label is None else self._remove(self._gold_beside(label, candidates))

    def _one_of(self, named: list[Column]) -> Column:
        known = [x for x in named if x.share_of(self._options.known_labels) > 0.5] or named
        if len(known) > 1 and self._options.wants_labels:
            raise self._undecided(known)
        return known[0]

    def _with_known_labels(self, candidates: list[Column]) -> Column | None:
        """Return the column that has most of the model's labels, or the last if that is close."""
        known = self._options.known_labels
        # O is in every set of span labels, so it does not show which column is the model's.
        typed = set(known) - {OUTSIDE}
        fitting = [x for x in candidates if x.share_of(known) > 0.5 and x.share_of(typed)]
        return max(reversed(fitting), key=lambda x: round(x.share_of(known), 1), default=None)

    def _with_span_labels(self, candidates: list[Column]) -> Column | None:
        """Return the last column that marks spans."""
        last = candidates[-1]
        if self._extra_inputs is None and not self._grid.names:
            # The model's extra inputs come straight after the words, and may mark spans too.
            candidates = [candidates[0], *candidates[self._options.inputs or 1 :]]
        spans = [column for column in candidates if column.has_span_labels]
        if not spans:
            return None
        if last.has_io_labels or last.has_bare_prefixes:  # Such as PER or B, after chunks.
            return last
        # O alone after entities is an empty level of nesting. After chunks it is no entities.
        typed = [column for column in spans if column.span_types]
        return typed[-1] if typed and not typed[-1].has_chunks else spans[-1]

    def _by_place(self, candidates: list[Column]) -> Column | None:
        """Return the last column that could be labels, unless the first is more like them."""
        if self._holds_frames():
            return candidates[-1]
        varied = [column for column in candidates if not column.is_constant]
        if not self._can_spare(varied):
            if not self._options.wants_labels:
                return None
            varied = candidates
        word = self._word or self._likely_word(varied[:-1])
        # Labels may come before words that were named, but otherwise they come after.
        others = varied if self._word else [x for x in varied if x.number > word.number]
        plausible = [x for x in others if not (repeats_words(x, word) or x.has_measures)]
        last = (plausible or others)[-1]
        if self._word is None and is_likelier_label(word, last):
            return word
        is_guess = self._options.wants_labels and self._options.format == "auto"
        if is_guess and is_doubtful_label(last, word):
            raise InputError(
                f"{self._grid.source}: {last} has too many different values to be sure that it "
                "holds the labels; name the labels' --column"
            )
        return last

    def _gold_beside(self, label: Column, candidates: list[Column]) -> Column:
        """Where two columns have the same labels, the later holds predictions or inner spans."""
        others = [column for column in candidates if column is not label]
        word = self._word or self._likely_word(others)
        twins = [x for x in candidates if x is label or (x is not word and are_twins(x, label))]
        if len(twins) < 2 or not self._can_spare(candidates, len(twins)):
            return label
        first, last = twins[0], twins[-1]
        outside = [column.share_of({OUTSIDE}) for column in twins]
        has_most_spans = first.has_labels and outside[0] == min(outside)
        # Only a model's predictions are sure to have none but its own labels.
        is_tagged = last.share_of(self._options.known_labels) == 1
        if has_most_spans or is_tagged or first.kappa(last) > _KAPPA_OF_A_COPY:
            return first
        if self._options.wants_labels:
            raise self._undecided(twins)
        return first

    def _likely_word(self, columns: list[Column]) -> Column:
        """Return the first of these columns, unless a later one is plainly more like words."""
        if not columns:
            raise InputError(f"{self._grid.source}: no column is left for the words")
        word, known = columns[0], self._options.known_labels
        for column in columns[1:]:
            if is_likelier_word(column, word, known):
                word = column
        return word

    def _take_keys(self, roles: Roles) -> None:
        """Take the columns that say which sentence and which document a token is in."""
        for column in list(self._free):
            is_leading = column.number < roles.word.number and not self._grid.has_sentences_of_rows
            if names.DOCUMENT_KEY.fullmatch(column.name):
                roles.document_key = self._remove(column)
            elif names.SENTENCE_KEY.fullmatch(column.name) or (is_leading and column.is_key):
                roles.sentence_keys.append(self._remove(column))
            elif is_leading and column.first_position is not None and roles.position is None:
                roles.position = column

    def _choose_inputs(self, roles: Roles) -> None:
        """Set the extra inputs, and the columns that are left out only for being constant."""
        beside = self._beside_words(roles.word, roles.label)
        if roles.word.is_numeric and all(column.is_numeric for column in beside):
            roles.inputs = beside  # They are frames.
            return
        reasons = {column: _unfit_as_input(column, roles.label) for column in beside}
        allowed = (None, OTHER_LABELS) if self._options.labelled is False else (None,)
        fit = [column for column in beside if reasons[column] in allowed]
        if self._options.inputs is None:
            roles.inputs = fit
            roles.must_stay_constant = [x for x in beside if reasons[x] == _CONSTANT]
        else:
            spare = [x for x in beside if x not in fit and not (x.name and reasons[x] == _NUMBERS)]
            roles.inputs = self._exactly(self._options.inputs - 1, fit, spare)

    def _beside_words(self, word: Column, label: Column | None) -> list[Column]:
        """Return the free columns that stand where an extra input may."""
        if self._grid.names:
            return [x for x in self._free if x.number > word.number or not x.is_key]
        limit = label.number if label and label.number > word.number else self._grid.width
        return [x for x in self._free if word.number < x.number < limit]

    def _exactly(self, wanted: int, fit: list[Column], spare: list[Column]) -> list[Column]:
        """Return as many extra inputs as the model reads.

        It may read a `spare` column, which is constant in this one file or holds span labels.
        """
        if len(fit) > wanted > 0:
            raise InputError(
                f"{self._grid.source}: there are {len(fit)} columns of extra inputs, but the "
                f"model reads {wanted}; name them with --input-columns"
            )
        placeholders_last = sorted(spare, key=lambda column: column.share_of(PLACEHOLDERS) == 1)
        return sorted([*fit, *placeholders_last][:wanted], key=lambda column: column.number)

    def _undecided(self, columns: list[Column]) -> InputError:
        listed = " and ".join(map(str, columns))
        return InputError(
            f"{self._grid.source}: {listed} could each be the labels; name one with --column"
        )

    def _no_labels(self) -> InputError:
        message = f"there is no label column: lines have {self._grid.width} field(s)"
        if (self._options.inputs or 1) > 1:
            message += (
                f", and the model or the first file has {self._options.inputs} inputs; to use "
                "the words alone, train with --input-columns none, or to read every column, add "
                "--input-columns all"
            )
        return InputError(f"{self._grid.source}: {message}")


def _has_key_name(column: Column) -> bool:
    return bool(column.name) and any(pattern.fullmatch(column.name) for pattern in _KEY_NAMES)


def _unfit_as_input(column: Column, label: Column | None) -> str | None:
    """Return why a column should not be an input, if it should not."""
    if _has_key_name(column):
        return _NUMBERS
    is_twin = label is not None and are_twins(column, label)
    if column.has_span_labels or is_twin or names.GIVEAWAY.fullmatch(column.name):
        return OTHER_LABELS if column.span_types else _UNUSED
    if column.is_constant:
        return _CONSTANT
    return _NUMBERS if column.counts_up and len(column.values) > 2 else None
