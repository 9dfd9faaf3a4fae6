"""The columns of a file that have no role yet."""

from zengo.base.errors import InputError
from zengo.base.joint_labels import split_names
from zengo.corpus.detect import names
from zengo.corpus.detect.comparisons import is_likelier_word
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.sheet import Sheet
from zengo.corpus.read_options import ReadOptions

_KEY_NAMES = names.BOOKKEEPING, names.SENTENCE_KEY, names.DOCUMENT_KEY


class ColumnPool:
    """The columns that are still `free`, and the roles that were named and so need no guess."""

    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        self.sheet = sheet
        self.options = options
        self.free = list(sheet.columns)
        self.named_word: Column | None = None
        self.named_inputs: list[Column] | None = None

    def take(self, column: Column) -> Column:
        """Return a column, which is then no longer free."""
        self.free.remove(column)
        return column

    def take_named(self, wanted: str | None, option: str) -> Column | None:
        """Take the column that an option names, if it names one."""
        if wanted is None:
            return None
        try:
            column = find_column(self.sheet, wanted, option)
            if column not in self.free:
                raise self.error(f"{option} names {column}, which has another use")
        except InputError:
            if self.options.predicted:  # The option is for the gold file, which may differ.
                return None
            raise
        return self.take(column)

    def label_names(self, column: str | None) -> list[str]:
        """Return the one or more columns that a value of the option `column` names."""
        return split_names(column, [each.name for each in self.sheet.columns])

    def can_spare(self, columns: list[Column], count: int = 1) -> bool:
        """Tell whether so many of these columns can be labels, and leave enough for the inputs."""
        needed = 0
        if self.named_word is None:
            needed += 1
        if self.named_inputs is None:
            needed += (self.options.inputs or 1) - 1
        return len(columns) - count >= needed

    def word_among(self, columns: list[Column]) -> Column:
        """Return the named words, or else the first column unless a later is more like words."""
        if self.named_word is not None:
            return self.named_word
        if not columns:
            raise self.error("no column is left for the words")
        word = columns[0]
        for column in columns[1:]:
            if is_likelier_word(column, word, self.options.known_labels):
                word = column
        return word

    def error(self, message: str) -> InputError:
        """Return an error about this file."""
        return InputError(f"{self.sheet.source}: {message}")


def find_column(sheet: Sheet, wanted: str, option: str) -> Column:
    """Return the column that has this name or this number, which the user gave as `option`."""
    for column in sheet.columns:
        if column.is_called(wanted):
            return column
    choices = f"a number from 1 to {len(sheet.columns)}"
    column_names = ", ".join(column.name for column in sheet.columns if column.name)
    if column_names:
        choices += f" or one of {column_names}"
    raise InputError(f"{sheet.source}: {option} must be {choices}, not {wanted!r}")


def has_key_name(column: Column) -> bool:
    """Tell whether a column's name says that it numbers rows, sentences or documents."""
    return bool(column.name) and any(pattern.fullmatch(column.name) for pattern in _KEY_NAMES)
