"""The layouts of files that have one entry on each line: labelled texts, lexicons and pairs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import SEPARATORS, best_separator, dialect_with, fields_in, share
from zengo.corpus.io.quoting import Dialect
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions

NUMBER = re.compile(r"\d*\.\d+(e-?\d+)?|\d+(e-?\d+)?")
NETTALK_ENTRY = re.compile(r"([a-z]+)\t(\S+)\t(?:[012<>]+\t)?\s*[012]\s*")
LEXICON_HEADER = re.compile(
    r"\W*(word|spelling|orth\w*|graphemes?)\W+(pron\w*|phon\w*|ipa|trans\w*)\W*", re.IGNORECASE
)
PAIRS_HEADER = re.compile(
    r"\W*(source|src|input|image|file)\w*\W+(target|tgt|output|caption)\w*\W*", re.IGNORECASE
)
_SAMPLE_LINES = 500


def spread_sample(lines: Sequence[str]) -> list[str]:
    """Return lines from all through a list, since a file may be sorted."""
    return list(lines[:: len(lines) // _SAMPLE_LINES + 1])


class LabelledLayout(NamedTuple):
    dialect: Dialect
    label_first: bool
    has_header: bool = False

    def split(self, line: str, fields: list[str] | None) -> tuple[str, str] | None:
        """Return the label and the text. Unless it is quoted, the text may hold the separator."""
        separator = self.dialect.separator
        if fields is None or len(fields) != 2:
            line = line.strip(" ").rstrip(" \t" + (separator if self.label_first else ""))
            parts = line.partition(separator) if self.label_first else line.rpartition(separator)
            fields = [parts[0], parts[2]] if parts[1] else ["", ""]
        label, text = (x.strip(" \t") for x in (fields if self.label_first else fields[::-1]))
        return (label, text) if label else None


def labelled_layout(head: Head, options: ReadOptions) -> LabelledLayout | None:
    """Return the layout that gives the fewest different labels, or None if the texts have none."""
    lines = [line for line in head.text.split("\n") if line.strip(" " + SEPARATORS)]
    sample = [*lines[:1], *spread_sample(lines[1:])]
    known, fits = options.known_labels, []
    # A label after a space is not looked for: it could not be told from a last word.
    for separator, first in [*((x, y) for x in SEPARATORS for y in (True, False)), (" ", True)]:
        layout = LabelledLayout(Dialect(separator), first)
        pairs = [
            layout.split(x, None if separator == " " else fields_in(x, separator)) for x in sample
        ]
        labels = [pair[0] for pair in pairs if pair is not None]
        has_header = _is_header(pairs[0] if pairs else None, labels)
        usable = [
            x for x in labels[has_header:] if not known or x in known or options.known_label_names
        ]
        if len(usable) > 0.8 * (len(pairs) - has_header):
            if separator == "\t" and pairs[0] and "\t" in pairs[0][1]:
                raise InputError(f"{head.name}: lines must have two fields, a label and a text")
            dialect = dialect_with(separator, head.text, sample)
            fits.append((len(set(usable)), len(usable), LabelledLayout(dialect, first, has_header)))
    if not fits:
        return None
    distinct, count, layout = min(fits, key=lambda fit: fit[0])
    return layout if known or count < 10 or 2 * distinct <= count else None


def _is_header(first: tuple[str, str] | None, labels: list[str]) -> bool:
    """Tell whether a first line has a label that no other has, and is worded as a header."""
    if first is None or len(labels) < 2 or first[0] in labels[1:]:
        return False
    return bool(names.CLASS.fullmatch(first[0])) or (" " not in first[1] and len(labels) > 10)


def is_nettalk(lines: Sequence[str]) -> bool:
    return share(map(NETTALK_ENTRY.fullmatch, lines[:200])) > 0.5


def lexicon_separator(lines: Sequence[str]) -> str:
    sample = spread_sample(lines)
    by_tabs = best_separator(sample, lambda row: len(row) > 1, 0.5, "\t")
    by_marks = best_separator(sample, lambda row: len(row) > 1 and " " not in row[0], 0.7, ";,")
    return by_tabs or by_marks or " "


def phonemes_among(fields: list[str]) -> str:
    """Return the pronunciation in the fields after a word, beside any number or part of speech."""
    fields = [field for field in fields if not NUMBER.fullmatch(field)] or fields[-1:]
    spaced = [field for field in fields if " " in field]
    are_variants = all(field[0] in "/[" for field in fields)
    are_phonemes = (
        all(len(field) <= 3 for field in fields) and len({x.isupper() for x in fields}) == 1
    )
    if not spaced and (are_variants or are_phonemes):
        return " ".join(fields)
    return (spaced or fields)[0]


def leading_numbers(pronunciations: Sequence[str]) -> int:
    """Return how many numbers come before the phonemes of every entry.

    Kaldi gives probabilities there, and NLTK's CMUdict counts a word's variants. A phoneme may be
    a digit too, but not the first phoneme of every word.
    """
    rows = [text.split() for text in spread_sample(pronunciations)]
    count = 0
    while rows and all(len(row) > count + 1 and NUMBER.fullmatch(row[count]) for row in rows):
        count += 1
    return count


def pairs_dialect(lines: Sequence[str]) -> Dialect:
    sample = [line for line in lines[:200] if line.strip(" " + SEPARATORS)]
    has_tabs = any("\t" in line.strip() for line in sample)
    separator = None if has_tabs else best_separator(sample, lambda row: len(row) == 2, 0.5, ";,")
    return dialect_with(separator or "\t", "\n".join(lines[:200]), sample)
