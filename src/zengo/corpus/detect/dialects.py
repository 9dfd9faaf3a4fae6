"""Which character separates a file's fields, and whether they are quoted."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from zengo.corpus.io.quoting import QUOTE, Dialect, quoted_record, quoted_records

SEPARATORS = "\t;,"
#: The first line that a spreadsheet may write, to name its separator.
DECLARATION = re.compile(r"sep=([;,\t])[;,\t]*\n")
_SPAN_LABELS = re.compile(r"(O|[BIESLU]-\S+)( (O|[BIESLU]-\S+))+")
#: A field in which a quotation mark is doubled, as no one types it.
_ESCAPED = re.compile(r'(?m)(^|\t)"[^"\s]*""\S*"(\t|$)')
_ID_OR_COST = re.compile(r"-?\d+|\*?")


def share(tests: Iterable[object]) -> float:
    """Return the fraction of the tests that hold."""
    results = [bool(test) for test in tests]
    return sum(results) / max(len(results), 1)


def fields_in(line: str, separator: str) -> list[str]:
    """Split one line for a trial, obeying quotation marks where they are well formed."""
    line = line.rstrip(" \t" + separator)
    if separator == " ":
        return line.split()
    quoted = quoted_record([line], 0, separator, strict=True).fields if QUOTE in line else None
    return [field.strip(" ") for field in quoted or line.split(separator)]


def best_separator(
    lines: Sequence[str],
    fits: Callable[[list[str]], object],
    least: float,
    candidates: str = SEPARATORS,
) -> str | None:
    """Return the first separator that gives fitting fields on more than the `least` share of
    the lines. Rows that a separator leaves empty do not count against it."""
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
    if share("\t" in line.strip() for line in lines) >= 0.5:
        return None
    for separator in ";,":
        rows = [fields_in(line, separator) for line in lines[:100]]
        widths = Counter(map(len, rows)).most_common(1)
        if not widths or widths[0][0] < 2 or widths[0][1] < 0.8 * len(rows):
            continue
        is_quoted = share(x.startswith(QUOTE) or separator + QUOTE in x for x in lines[:100]) > 0.5
        is_tight = is_quoted or share(f"{separator} " in line for line in lines[:100]) < 0.5
        has_labels = share(_SPAN_LABELS.fullmatch(row[-1]) for row in rows) > 0.5
        if is_tight and (is_expected or has_labels or (is_quoted and len(rows) > 2)):
            return separator
    return None


def token_separator(lines: Sequence[str]) -> str:
    """Return the separator of a file that has a token on each line."""
    lines = [line.strip(" \t") for line in lines]
    if share("\t" in line for line in lines) >= 0.5:
        return "\t"

    def is_row(fields: list[str]) -> bool:
        return len(fields) > 1 and not any(" " in x and not x.startswith("[") for x in fields[-1:])

    # Commas and semicolons also occur in prose, but there the fields have spaces in them.
    for separator in ";,":
        unspaced = share(" " not in x.replace(f"{separator} ", "") or QUOTE in x for x in lines)
        if unspaced >= 0.5 and best_separator(lines, is_row, 0.75, separator):
            return separator
    return " " if share(" " in line for line in lines) >= 0.5 else "\t"


def user_dictionary_separator(lines: Sequence[str]) -> str:
    """Return the separator that puts two ids and a cost, which may be blank, after the word."""

    def has_numbers(row: list[str]) -> bool:
        return len(row) > 3 and all(map(_ID_OR_COST.fullmatch, row[1:4]))

    sample = [line[:1000] for line in lines[:100]]
    by_numbers = best_separator(sample, has_numbers, 0.3, ",\t;")
    return by_numbers or max(",\t;", key=lambda mark: sum(mark in line for line in sample))


def dialect_with(separator: str, text: str, lines: Sequence[str]) -> Dialect:
    """Return the dialect of a file's head, given its separator and a sample of its lines.

    Commas and semicolons come with quoting. Between tabs or spaces a quotation mark is usually
    text, so the file has to show that it quotes.
    """
    if separator in ",;" or QUOTE not in text:
        return Dialect(separator, separator in ",;")

    def has_field(field: str) -> bool:
        edges, padded = ("\n", separator), f"\n{text}\n"
        return any(f"{a}{field}{b}" in padded for a in edges for b in edges)

    is_escaped = QUOTE * 3 in text and (has_field(QUOTE * 4) or _ESCAPED.search(text))
    if is_escaped and not has_field(QUOTE):
        return Dialect(separator, quoted=True)
    wrapped = share(x.startswith(QUOTE) and x.rstrip().endswith(QUOTE) for x in lines) > 0.9
    if wrapped and not has_field(QUOTE):
        return Dialect(separator, quoted=True)
    return Dialect(separator, separator == "\t" and _quotes_texts(text, lines))


def _quotes_texts(text: str, lines: Sequence[str]) -> bool:
    """Tell whether tab-separated texts are quoted where they need to be, as pandas does it."""
    if share(" " in line for line in lines) <= 0.5:
        return False
    every_line = text.split("\n")
    records = list(quoted_records(every_line, "\t", strict=True))
    if records and records[-1].last == len(every_line) - 1:
        records.pop()  # The head may end within it.
    return all(record.fields is not None for record in records) and any(
        record.last > record.first or QUOTE * 2 in every_line[record.first] for record in records
    )
