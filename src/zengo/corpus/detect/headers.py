"""Which of a table's first lines are a title or a header, and not rows."""

from collections.abc import Sequence

from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import SEPARATORS, fields_in
from zengo.corpus.detect.profiles import SPAN_LABEL, Column, are_sentences
from zengo.corpus.io.source import Head

MOST_TITLE_LINES = 5
_ROWS_COMPARED = 50


def named_header(
    texts: list[str], first: int, separators: str, wanted: frozenset[str]
) -> tuple[int, str] | None:
    """Return the line and the separator of a header that has usual names, or `wanted` ones."""
    filled = [n for n in range(first, len(texts)) if texts[n].strip(" " + SEPARATORS)]
    filled = [n for n in filled if not texts[n].startswith("# ")][:_ROWS_COMPARED]
    for separator in separators:
        # Spaces would split a title as they do a row, so a header among them must come first.
        for line in filled[: 1 if separator == " " else MOST_TITLE_LINES + 1]:
            row = fields_in(texts[line][:5000], separator)
            if len(row) < 2:
                continue
            later = [fields_in(texts[n], separator) for n in filled if n > line]
            later = [other for other in later if other != row]  # Joined files have it again.
            if _has_usual_names(row, later, separator) or _has_wanted_name(row, later, wanted):
                return line, separator
            if not later or len(row) >= len(later[0]) or separator == "\t":
                break  # A title is narrower than the rows and has no tab, so this is a row.
    return None


def lone_header(head: Head) -> tuple[int, str] | None:
    """Return the line and the separator of the header of a CSV or TSV file with one column."""
    name = "".join(head.lines(1)).strip().strip('"')
    if (
        not head.has_suffix(".csv", ".tsv")
        or names.first_named([name], names.WORDS, names.TEXT) != 0
    ):
        return None
    return 0, "\t" if head.has_suffix(".tsv") else ","


def _field(row: list[str], number: int) -> str | None:
    return row[number] if number < len(row) else None


def _unique_fields(row: list[str], later: list[list[str]]) -> list[str]:
    """Return the fields that do not come again in their column, as tags would."""
    return [x for n, x in enumerate(row) if all(_field(other, n) != x for other in later)]


def _has_wanted_name(row: list[str], later: list[list[str]], wanted: frozenset[str]) -> bool:
    return any(name.lower() in wanted for name in _unique_fields(row, later))


def _has_usual_names(row: list[str], later: list[list[str]], separator: str) -> bool:
    words = names.first_named(row, names.WORDS, names.TEXT)
    if words is None or any(map(SPAN_LABEL.fullmatch, row)):
        return False
    others = [name for name in _unique_fields(row, later) if name != row[words]]
    if separator == " ":
        return len(others) == len(row) - 1 and all(map(names.is_known, others))
    texts = [_field(other, words) or "" for other in later]
    return any(map(names.is_known, others)) or (bool(others) and are_sentences(texts))


def first_row_is_header(columns: Sequence[Column]) -> bool:
    """Tell, in any language, whether the first row alone is unlike the rest."""
    rows = len(columns[0].values)
    if rows < 2 or any(" " in x.values[0] and x.has_sentences for x in columns):
        return False
    for column in columns:
        first, *rest = column.values
        if column.has_span_labels and all(map(SPAN_LABEL.fullmatch, rest)):
            # "b-per", "0" and "PER" are mistyped labels, to be refused. "Etikett" is a name.
            is_slip = SPAN_LABEL.fullmatch(first.upper()) or len(first) < 2 or first.isupper()
            return rows > 3 and not is_slip and first.replace("_", "").replace(" ", "").isalpha()
    # Above texts, a header has a word where the other rows have sentences.
    has_texts = any(
        are_sentences(x.values[1:]) and not are_sentences(x.values[:1]) for x in columns
    )
    is_unique = all(x.counts[x.values[0]] == 1 or x.values[0].isdecimal() for x in columns)
    return has_texts and is_unique and not any(SPAN_LABEL.fullmatch(x.values[0]) for x in columns)


def is_title(row: list[str], is_apart: bool, separator: str, columns: Sequence[Column]) -> bool:
    """Tell whether one of the first lines is plainly no row. It `is_apart` if a blank follows."""
    words = " ".join(row).split()
    labels = {value for column in columns if column.has_labels for value in column.counts}
    if labels.intersection(words) or any(map(SPAN_LABEL.fullmatch, words)):
        return False
    if separator == " ":
        # The count includes this line, if it is as wide as a row.
        is_tagged = len(words) > 1 and columns[-1].counts[words[-1]] > 1
        return is_apart and not is_tagged and (bool(labels) or len(row) != len(columns))
    # A row may have been typed with spaces, where the others have tabs.
    is_spaced_row = len(words) > 1 and words[-1] in columns[-1].counts
    return len(row) == 1 and not is_spaced_row and (is_apart or len(words) > 1)
