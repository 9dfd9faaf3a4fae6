"""Which column of a file with a token on each line holds the words, and which the labels."""

from dataclasses import dataclass, field

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.grid import Grid
from zengo.corpus.detect.profiles import Column
from zengo.corpus.options import ALL_COLUMNS, Layout, ReadOptions
from zengo.spans.scheme import OUTSIDE

CONSTANT = "constant"
OTHER_LABELS = "other labels"
_NUMBERS = "numbers"
_UNUSED = "not an input"


@dataclass
class Roles:
    """What each column is for."""

    word: Column
    inputs: list[Column] = field(default_factory=list)
    label: Column | None = None
    predicted: Column | None = None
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
    return _Casting(grid, options).roles()


class _Casting:
    """Gives out the roles one by one. `_free` holds the columns that have none yet."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid = grid
        self._options = options
        self._free = list(grid.columns)
        self._left_out: dict[int, str] = {}
        self._wanted = options.inputs or 1  # Input columns, the words included.

    def roles(self) -> Roles:
        predicted = self._take_predicted()
        named = self._named()
        word = self._take_named(named.word_column, "--word-column")
        label = self._take_named(named.column, "--column")
        inputs = None
        if named.input_columns not in (None, ALL_COLUMNS):
            inputs = [self._take(x, "--input-columns") for x in named.input_columns or ()]
        if word is None and (number := self._word_by_name()) is not None:
            word = self._remove(self._grid.columns[number])
        if named.input_columns == ALL_COLUMNS:  # As in CRF++: the word first, the label last.
            word = word or self._remove(self._require_free()[0])
            if label is None and self._has_spare(self._free, has_word=True):
                label = self._remove(self._free[-1])
            inputs = [x for x in self._free if label is None or x.number < label.number]

        bookkeeping = self._take_bookkeeping(has_word=word is not None, has_label=label is not None)
        if label is None and self._options.labelled is not False:
            label = self._take_label(word)
        word = word or self._take_word()
        if label is None and self._options.labelled and not self._options.predicted:
            found = f"lines have {self._grid.width} field(s)"
            raise InputError(f"{self._grid.source}: there is no label column: {found}")

        roles = Roles(word, label=label, predicted=predicted, left_out=self._left_out)
        roles.inputs = self._choose_inputs(roles) if inputs is None else inputs
        for column in self._free:
            if column not in roles.inputs:
                self._left_out.setdefault(column.number, _reason(column, label) or _UNUSED)
        self._choose_keys(roles, bookkeeping)
        if self._options.labelled is False:
            roles.label = None
        return roles

    def _named(self) -> Layout:
        """Return the columns that the user names, or else those that the model was trained on."""
        options, remembered = self._options, self._options.layout
        if options.names_columns:
            return Layout(options.column, options.word_column, options.input_columns)
        width = self._grid.width - options.predicted
        return remembered if remembered.width == width else Layout()

    def _remove(self, column: Column) -> Column:
        self._free.remove(column)
        return column

    def _require_free(self) -> list[Column]:
        if not self._free:
            raise InputError(f"{self._grid.source}: no column is left for the words")
        return self._free

    def _take(self, wanted: str, option: str) -> Column:
        column = find_column(self._grid.columns, wanted, option, self._grid.source)
        if column not in self._free:
            raise InputError(f"{self._grid.source}: {option} names {column}, which has another use")
        return self._remove(column)

    def _take_named(self, wanted: str | None, option: str) -> Column | None:
        if wanted is None:
            return None
        try:
            return self._take(wanted, option)
        except InputError:
            # The option is meant for the gold file, which predictions need not resemble.
            if self._options.predicted:
                return None
            raise

    def _take_predicted(self) -> Column | None:
        if not self._options.predicted:
            return None
        named = [x for x in self._free if names.PREDICTED.fullmatch(x.name)]
        return self._remove((named or self._free)[-1])

    def _word_by_name(self) -> int | None:
        free = [x.name if x in self._free else "" for x in self._grid.columns]
        return names.first_named(free, names.WORDS, names.TEXT)

    def _has_spare(self, columns: list[Column], has_word: bool) -> bool:
        """Tell whether one of these columns can be the labels and leave enough for the inputs."""
        return len(columns) + has_word > self._wanted

    def _take_bookkeeping(self, has_word: bool, has_label: bool) -> list[Column]:
        """Remove the columns that number the tokens or name their sentences."""
        patterns = names.BOOKKEEPING, names.SENTENCE_KEY, names.DOCUMENT_KEY
        if self._grid.names and has_word:
            found = [x for x in self._free if any(y.fullmatch(x.name) for y in patterns)]
        elif has_word or self._holds_frames():
            found = [x for x in self._free[:1] if has_word and x.first_position]
        else:
            # They come before the words, and at least the words must be left.
            needed = 1 + (bool(self._options.labelled) and not has_label)
            found = []
            for column in self._free[:-needed]:
                is_placeholder = column.has_one_value and len(column.values) > 2
                if column.counts_up or column.names_sentences:
                    found.append(column)
                elif not (is_placeholder or column.has_labels):
                    break
            others = [x for x in self._free if x not in found]
            if all(x.has_labels or self._has_known_labels(x) for x in others):
                found = found[:-1]
        for column in found:
            self._left_out[self._remove(column).number] = _NUMBERS
        return found

    def _holds_frames(self) -> bool:
        """Tell whether all the inputs are numbers, so that none is a word and all are needed."""
        return (
            len(self._free) > 1
            and all(column.is_numeric for column in self._free[:-1])
            and (len(self._free) > 2 or self._free[-1].is_numeric)
        )

    def _has_known_labels(self, column: Column) -> bool:
        return column.share_of(self._options.known_labels) > 0.5

    def _take_label(self, word: Column | None) -> Column | None:
        if not self._has_spare(self._free, word is not None):
            return None
        label = self._label_by_name() or self._label_by_values(word)
        if label is None:
            label = self._last_plausible(word)
        if label is None:
            return None
        if not names.LABELS.fullmatch(label.name):
            label = self._gold_among_twins(label, word)
        return self._remove(label)

    def _label_by_name(self) -> Column | None:
        named = [column for column in self._free if names.LABELS.fullmatch(column.name)]
        if len(named) > 1:
            named = [column for column in named if self._has_known_labels(column)] or named
        if len(named) > 1 and self._options.wants_labels:
            raise self._undecided(named)
        return named[0] if named else None

    def _label_by_values(self, word: Column | None) -> Column | None:
        known = self._options.known_labels
        # O is in every set of span labels, so it does not show which column is the model's.
        typed = set(known) - {OUTSIDE}
        fitting = [x for x in self._free if self._has_known_labels(x) and x.share_of(typed)]
        spans = [column for column in self._free if column.has_span_labels]
        candidates = fitting or [column for column in spans if column.span_types] or spans
        if word is None and len(self._free) == 2 and candidates == self._free:
            return candidates[-1]  # One of them has to be the words.
        return max(reversed(candidates), key=lambda x: round(x.share_of(known), 1), default=None)

    def _last_plausible(self, word: Column | None) -> Column | None:
        """Return the last column that could be labels, unless the first is more like them."""
        if self._holds_frames():
            return self._free[-1]
        varied = [column for column in self._free if not column.is_constant]
        if not self._options.wants_labels and not self._has_spare(varied, word is not None):
            return None
        columns = varied if len(varied) + (word is not None) > 1 else self._free
        first, others = (word, columns) if word else (columns[0], columns[1:])
        plausible = [x for x in others if not (_is_like(x, first) or _holds_measures(x))] or others
        last = plausible[-1]
        if word is None and _is_likelier_label(first, last):
            return first
        if (
            self._options.wants_labels
            and self._options.format == "auto"
            and _is_doubtful(first, last)
        ):
            raise InputError(
                f"{self._grid.source}: {last} has too many different values to be sure that it "
                "holds the labels; name the labels' --column"
            )
        return last

    def _gold_among_twins(self, label: Column, word: Column | None) -> Column:
        """Where two columns have the same labels, the later holds predictions or inner spans."""
        others = self._free if word else [x for x in self._free if x != self._likely_word(label)]
        twins = [x for x in others if x == label or _are_twins(x, label)]
        if len(twins) < 2 or len(self._free) + (word is not None) - len(twins) < self._wanted:
            return label
        first = twins[0]
        outside = [column.share_of({OUTSIDE}) for column in twins]
        if first.kappa(label) > 0.8 or outside[0] == min(outside) or not self._options.wants_labels:
            return first
        raise self._undecided(twins)

    def _undecided(self, columns: list[Column]) -> InputError:
        listed = " and ".join(map(str, columns))
        return InputError(
            f"{self._grid.source}: {listed} could each be the labels; name one with --column"
        )

    def _likely_word(self, label: Column | None) -> Column:
        free = [column for column in self._require_free() if column != label]
        varied = [column for column in free if not column.has_one_value or len(column.values) < 3]
        return ([column for column in varied if not column.has_span_labels] or free)[0]

    def _take_word(self) -> Column:
        is_frames = all(column.is_numeric for column in self._require_free())
        return self._remove(self._free[0] if is_frames else self._likely_word(None))

    def _choose_inputs(self, roles: Roles) -> list[Column]:
        word, label = roles.word, roles.label
        if self._grid.names:
            beside = [x for x in self._free if not names.PREDICTED.fullmatch(x.name)]
        else:
            after_word = [x for x in self._free if x.number > word.number]
            limit = label.number if label and label.number > word.number else self._grid.width
            beside = [x for x in after_word if x.number < limit]
        if word.is_numeric and all(column.is_numeric for column in beside):
            return beside

        reasons = {column.number: _reason(column, label) for column in beside}
        if self._options.labelled is False:  # The user has said that no column is labels.
            reasons = {n: None if why == OTHER_LABELS else why for n, why in reasons.items()}
        inputs = [column for column in beside if reasons[column.number] is None]
        if self._options.inputs is None:
            roles.must_stay_constant = [x for x in beside if reasons[x.number] == CONSTANT]
            return inputs

        wanted = self._wanted - 1
        if len(inputs) > wanted > 0:
            raise InputError(
                f"{self._grid.source}: there are {len(inputs)} columns of extra inputs, but the "
                f"model reads {wanted}; name them with --input-columns"
            )
        # A model may read a column that is constant in this one file, or that holds span labels.
        spare = sorted((x for x in beside if x not in inputs), key=lambda x: x.share_of("_-") == 1)
        return sorted([*inputs, *spare][:wanted], key=lambda column: column.number)

    def _choose_keys(self, roles: Roles, bookkeeping: list[Column]) -> None:
        for column in bookkeeping:
            if names.DOCUMENT_KEY.fullmatch(column.name):
                roles.document_key = column
            elif names.SENTENCE_KEY.fullmatch(column.name):
                roles.sentence_keys.append(column)
            elif self._grid.has_sentences_of_rows:
                continue
            elif column.first_position is not None:
                roles.position = roles.position or column
            elif column.names_sentences:
                roles.sentence_keys.append(column)
        for key in filter(None, [*roles.sentence_keys, roles.document_key]):
            del self._left_out[key.number]


def _reason(column: Column, label: Column | None) -> str | None:
    """Return why a column should not be an input, if it should not."""
    if column.has_span_labels or (label is not None and _are_twins(column, label)):
        return OTHER_LABELS if column.span_types else _UNUSED
    if column.is_constant:
        return CONSTANT
    return _NUMBERS if column.counts_up and len(column.values) > 2 else None


def _are_twins(first: Column, second: Column) -> bool:
    """Tell whether two columns hold labels from one set, as gold and predicted ones do."""
    if first.has_labels and second.has_labels:
        alike = first.has_span_labels == second.has_span_labels or not first.span_types
        return alike and (bool(first.span_types & second.span_types) or not second.span_types)
    earlier, later = sorted((first, second), key=lambda column: column.number)
    if later.distinct < 3 or later.is_numeric:  # A flag may well agree with labels of 0 and 1.
        return False
    return later.share_of(earlier.counts) > 0.9 and first.kappa(second) > 0.6


def _is_like(column: Column, word: Column) -> bool:
    """Tell whether a column holds the words again, or their lemmas."""
    return column.agreement(word) > 0.5


def _holds_measures(column: Column) -> bool:
    """Tell whether a column holds offsets or scores, which are never labels."""
    fractional = column.is_numeric and any("." in value for value in column.counts)
    return fractional or (column.counts_up and column.distinct > 5)


def _is_likelier_label(first: Column, last: Column) -> bool:
    if last.has_tag_shape or last.has_io_labels or _holds_letters(first):
        return False
    return first.has_io_labels or (first.has_tag_shape and first.distinct <= last.distinct)


def _is_doubtful(first: Column, last: Column) -> bool:
    """Tell whether the last column is more like words than like labels."""
    if last.has_tag_shape or last.has_io_labels or _holds_letters(first) or len(last.values) < 20:
        return False
    return last.distinct > 0.9 * len(last.values) or last.distinct > 2 * first.distinct > 2


def _holds_letters(column: Column) -> bool:
    """Letters and residues are few, so their number says nothing about which column is which."""
    return all(len(value) == 1 for value in column.counts)
