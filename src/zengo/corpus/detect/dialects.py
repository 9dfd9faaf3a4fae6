"""Which character separates a file's fields, and whether they are quoted."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from zengo.corpus.detect.samples import NEARLY_ALL, at_least_half, most, share
from zengo.corpus.io.quoting import QUOTE, Dialect, quoted_row, quoted_rows

SEPARATORS = "\t;,"
#: The first line that a spreadsheet may write, to name its separator.
DECLARATION = re.compile(r"sep=(?P<separator>[;,\t])[;,\t]*\n")
_SPAN_LABELS = re.compile(r"(O|[BIESLU]-\S+)( (O|[BIESLU]-\S+))+")
#: A field in which a quotation mark is doubled, as no one types it.
_ESCAPED_FIELD = re.compile(r'(?m)(^|\t)"[^"\s]*""\S*"(\t|$)')
_ID_OR_COST = re.compile(r"-?\d+|\*?")

_SAMPLE_LINES = 100
_SAMPLE_PAIRS = 200
_SAMPLE_LINE_LENGTH = 1000
#: The share of a table's rows that have its commonest width. The others may hold line breaks.
_LEAST_EVEN_SHARE = 0.8
#: The share of lines that a comma or a semicolon must cut into a token's fields.
_LEAST_ROW_SHARE = 0.75
#: Numbers after a word are strong evidence, so a user dictionary may have many bad rows.
_LEAST_ENTRY_SHARE = 0.3


def fields_in(line: str, separator: str) -> list[str]:
    """Split one line for a trial, obeying quotation marks where they are well formed."""
    line = line.rstrip(" \t" + separator)
    if separator == " ":
        return line.split()
    unquoted = quoted_row([line], 0, separator, strict=True).fields if QUOTE in line else None
    return [field.strip(" ") for field in unquoted or line.split(separator)]


def first_separator(
    lines: Sequence[str], candidates: str, fits: Callable[[list[str]], bool], least: float = 0.5
) -> str | None:
    """Return the first candidate that gives fitting fields on more than a share of the lines.

    Rows that a separator leaves empty do not count against it.
    """
    for separator in candidates:
        filled = (line for line in lines if line.strip(" \t" + separator))
        if share(fits(fields_in(line, separator)) for line in filled) > least:
            return separator
    return None


def table_separator(lines: Sequence[str], is_expected: bool) -> str | None:
    """Return the comma or semicolon of a table whose cells hold texts, if the lines are one.

    Prose has them too, so they must cut the lines evenly and have no space after them. Unless a
    table `is_expected`, its last cells must also be lists of span labels, or its texts quoted.
    """
    if at_least_half("\t" in line.strip() for line in lines):
        return None
    sample = lines[:_SAMPLE_LINES]
    for separator in ";,":
        rows = [fields_in(line, separator) for line in sample]
        if not _are_even(rows):
            continue
        is_quoted = most(line.startswith(QUOTE) or separator + QUOTE in line for line in sample)
        is_spaced_as_prose = at_least_half(f"{separator} " in line for line in sample)
        if is_spaced_as_prose and not is_quoted:
            continue
        has_labels = most(_SPAN_LABELS.fullmatch(row[-1]) for row in rows)
        if is_expected or has_labels or (is_quoted and len(rows) > 2):
            return separator
    return None


def token_separator(lines: Sequence[str]) -> str:
    """Return the separator of a file that has a token on each line."""
    lines = [line.strip(" \t") for line in lines]
    if at_least_half("\t" in line for line in lines):
        return "\t"
    # Commas and semicolons also occur in prose, but there the fields have spaces in them.
    for separator in ";,":
        are_unspaced = at_least_half(
            " " not in line.replace(f"{separator} ", "") or QUOTE in line for line in lines
        )
        if are_unspaced and first_separator(lines, separator, _is_token_row, _LEAST_ROW_SHARE):
            return separator
    return " " if at_least_half(" " in line for line in lines) else "\t"


def user_dictionary_separator(lines: Sequence[str]) -> str:
    """Return the separator that puts two ids and a cost, which may be blank, after the word."""

    def has_numbers(row: list[str]) -> bool:
        return len(row) > 3 and all(map(_ID_OR_COST.fullmatch, row[1:4]))

    def lines_with(separator: str) -> int:
        return sum(separator in line for line in sample)

    sample = [line[:_SAMPLE_LINE_LENGTH] for line in lines[:_SAMPLE_LINES]]
    candidates = ",\t;"
    by_numbers = first_separator(sample, candidates, has_numbers, _LEAST_ENTRY_SHARE)
    return by_numbers or max(candidates, key=lines_with)


def pairs_dialect(lines: Sequence[str]) -> Dialect:
    """Return the dialect of a file that has two texts on each line."""
    first_lines = lines[:_SAMPLE_PAIRS]
    sample = [line for line in first_lines if line.strip(" " + SEPARATORS)]
    separator = "\t"
    if not any("\t" in line.strip() for line in sample):
        separator = first_separator(sample, ";,", lambda row: len(row) == 2) or "\t"
    return dialect_with(separator, "\n".join(first_lines), sample)


def dialect_with(separator: str, text: str, lines: Sequence[str]) -> Dialect:
    """Return the dialect of a file's head, given its separator and a sample of its lines.

    Commas and semicolons come with quoting. Between tabs or spaces a quotation mark is usually
    text, so the file has to show that it quotes.
    """
    if separator in ",;":
        return Dialect(separator, quoted=True)
    if QUOTE not in text:
        return Dialect(separator, quoted=False)

    # A lone quotation mark as a field disproves quoting, which would write it as four.
    escapes_quotes = QUOTE * 3 in text and (
        _has_field(text, QUOTE * 4, separator) or _ESCAPED_FIELD.search(text)
    )
    is_wrapped = (line.startswith(QUOTE) and line.rstrip().endswith(QUOTE) for line in lines)
    seems_quoted = escapes_quotes or share(is_wrapped) > NEARLY_ALL
    if seems_quoted and not _has_field(text, QUOTE, separator):
        return Dialect(separator, quoted=True)
    return Dialect(separator, quoted=separator == "\t" and _quotes_texts(text, lines))


def _are_even(rows: list[list[str]]) -> bool:
    """Tell whether nearly all the rows have one width, of two fields or more."""
    if not rows:
        return False
    [(width, count)] = Counter(map(len, rows)).most_common(1)
    return width >= 2 and count >= _LEAST_EVEN_SHARE * len(rows)


def _is_token_row(fields: list[str]) -> bool:
    """Tell whether there are several fields, of which the last is one word or a list."""
    return len(fields) > 1 and (" " not in fields[-1] or fields[-1].startswith("["))


def _has_field(text: str, field: str, separator: str) -> bool:
    edges = "\n", separator
    padded = f"\n{text}\n"
    return any(f"{before}{field}{after}" in padded for before in edges for after in edges)


def _quotes_texts(text: str, sample: Sequence[str]) -> bool:
    """Tell whether tab-separated texts are quoted where they need to be, as pandas does it."""
    if not most(" " in line for line in sample):
        return False
    lines = text.split("\n")
    rows = list(quoted_rows(lines, "\t", strict=True))
    if rows and rows[-1].last == len(lines) - 1:
        rows.pop()  # The head may end within it.
    if any(row.fields is None for row in rows):
        return False
    return any(row.is_multiline or QUOTE * 2 in lines[row.first] for row in rows)
