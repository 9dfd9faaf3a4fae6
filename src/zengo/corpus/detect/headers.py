"""Which of a table's first lines are a title or a header, and not rows."""

from collections.abc import Sequence
from typing import NamedTuple

from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import SEPARATORS, fields_in
from zengo.corpus.detect.profiles import SPAN_LABEL, Column, are_sentences
from zengo.corpus.io.source import Head

MOST_TITLE_LINES = 5
_ROWS_COMPARED = 50
_LONGEST_HEADER = 5000
#: In so few rows, one odd label is no sign of a header.
_FEW_ROWS = 3


class HeaderLine(NamedTuple):
    """Where a header is, and the separator that cuts it into names."""

    line: int
    separator: str


def named_header(
    lines: list[str], first: int, separators: str, wanted: frozenset[str]
) -> HeaderLine | None:
    """Find a header that has usual names, or `wanted` ones, from the line `first` on."""
    filled = [
        number
        for number in range(first, len(lines))
        if lines[number].strip(" " + SEPARATORS) and not lines[number].startswith("# ")
    ][:_ROWS_COMPARED]
    for separator in separators:
        # Spaces would split a title as they do a row, so a header among them must come first.
        most_titles = 0 if separator == " " else MOST_TITLE_LINES
        for line in filled[: most_titles + 1]:
            row = fields_in(lines[line][:_LONGEST_HEADER], separator)
            if len(row) < 2:
                continue
            later = [fields_in(lines[number], separator) for number in filled if number > line]
            later = [other for other in later if other != row]  # Joined files have it again.
            if _has_usual_names(row, later, separator) or _has_wanted_name(row, later, wanted):
                return HeaderLine(line, separator)
            if not later or len(row) >= len(later[0]) or separator == "\t":
                break  # A title is narrower than the rows and has no tab, so this is a row.
    return None


def one_column_header(head: Head) -> HeaderLine | None:
    """Find the header of a CSV or TSV file that has only a column of words or of texts."""
    [first_line] = head.lines(1)
    name = first_line.strip().strip('"')
    if not head.has_suffix(".csv", ".tsv") or names.words_or_text([name]) is None:
        return None
    return HeaderLine(0, "\t" if head.has_suffix(".tsv") else ",")


def first_row_is_header(columns: Sequence[Column]) -> bool:
    """Tell, in any language, whether the first row alone is unlike the rest."""
    row_count = len(columns[0].values)
    if row_count < 2:
        return False
    first_row = [column.values[0] for column in columns]
    if any(" " in column.values[0] and column.has_sentences for column in columns):
        return False
    for column in columns:
        first, *rest = column.values
        if column.has_span_labels and all(map(SPAN_LABEL.fullmatch, rest)):
            return row_count > _FEW_ROWS and _is_name_above_labels(first)

    # Above texts, a header has a word where the other rows have sentences.
    is_above_texts = any(
        are_sentences(column.values[1:]) and not are_sentences(column.values[:1])
        for column in columns
    )
    is_unique = all(
        column.counts[value] == 1 or value.isdecimal()
        for column, value in zip(columns, first_row, strict=True)
    )
    return is_above_texts and is_unique and not any(map(SPAN_LABEL.fullmatch, first_row))


def is_title(row: list[str], is_apart: bool, separator: str, columns: Sequence[Column]) -> bool:
    """Tell whether one of the first lines is plainly no row. It `is_apart` if a blank follows."""
    words = " ".join(row).split()
    labels = {value for column in columns if column.has_labels for value in column.counts}
    if labels.intersection(words) or any(map(SPAN_LABEL.fullmatch, words)):
        return False
    tag_counts = columns[-1].counts
    if separator == " ":
        # The count includes this line, if it is as wide as a row.
        is_tagged = len(words) > 1 and tag_counts[words[-1]] > 1
        return is_apart and not is_tagged and (bool(labels) or len(row) != len(columns))
    # A row may have been typed with spaces, where the others have tabs.
    is_spaced_row = len(words) > 1 and words[-1] in tag_counts
    return len(row) == 1 and not is_spaced_row and (is_apart or len(words) > 1)


def _is_name_above_labels(value: str) -> bool:
    """Tell a name such as "Etikett" from a mistyped label such as "b-per", "0" or "PER"."""
    if SPAN_LABEL.fullmatch(value.upper()) or len(value) < 2 or value.isupper():
        return False
    return value.replace("_", "").replace(" ", "").isalpha()


def _field(row: list[str], column: int) -> str | None:
    return row[column] if column < len(row) else None


def _unique_fields(row: list[str], later: list[list[str]]) -> list[str]:
    """Return the fields that do not come again in their column, as tags would."""
    return [
        field
        for column, field in enumerate(row)
        if all(_field(other, column) != field for other in later)
    ]


def _has_wanted_name(row: list[str], later: list[list[str]], wanted: frozenset[str]) -> bool:
    return any(name.lower() in wanted for name in _unique_fields(row, later))


def _has_usual_names(row: list[str], later: list[list[str]], separator: str) -> bool:
    """Tell whether a row names the words, and has other usual names or stands above texts."""
    word_column = names.words_or_text(row)
    if word_column is None or any(map(SPAN_LABEL.fullmatch, row)):
        return False
    other_names = [name for name in _unique_fields(row, later) if name != row[word_column]]
    if separator == " ":  # It could be a sentence, so every word must be a name.
        return len(other_names) == len(row) - 1 and all(map(names.is_known, other_names))
    if any(map(names.is_known, other_names)):
        return True
    cells_below = [_field(other, word_column) or "" for other in later]
    return bool(other_names) and are_sentences(cells_below)
