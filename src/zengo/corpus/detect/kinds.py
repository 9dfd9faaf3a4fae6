"""The evidence by which formats that look alike are told apart."""

import os
import re
from collections.abc import Sequence

from zengo.base.writing import FilePath
from zengo.corpus.detect.dialects import share
from zengo.corpus.detect.profiles import SPAN_LABEL, Column
from zengo.corpus.detect.sentence_rows import holds_sentences
from zengo.corpus.detect.sheet import DOCUMENT_MARKER, Grid, grid_of
from zengo.corpus.io.source import Head
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.text.characters import unspaced_length

_JSON = re.compile(r'\s*(\[\s*){0,2}("([^"\\\n]|\\.)*+"\s*,\s*)?\{\s*"[^"\n]*"\s*:')
_CONLLU = re.compile(r"\s*(#.*\n\s*)*\d+([-.]\d+)?(\t[^\t\n]+){9}[ \t]*(\n|$)")
_CONLLU_PLUS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
_ATTRIBUTE = re.compile(r".+=.*|.+:[-+.\deE]+|__[BE]OS__")
_KNP_MORPHEME = re.compile(r"(?m)^(?:(?:\\ |[^ \n])+ ){3}(?:[^ \n]+ \d+(?: |$)){4}")
_MECAB = re.compile(r"(?:EOS\n)*(?:[^\t\n]+\t[^\t\n]+\n)+EOS\s")
_PREAMBLE = re.compile(rf"{DOCUMENT_MARKER}|# +(new(doc|par)\b|[\w.-]+ *[=:])")
_SAMPLE_LINES = 200
#: A token may have spaces in it, but not so many words as this.
_WORDS_OF_A_TEXT = 6
#: So few lines may have one width, or a word that is also a tag, by chance.
_FEW_LINES = 4


def has_only_preamble(head: Head) -> bool:
    """Tell whether a head has nothing yet but blank lines, comments and document markers."""
    lines = (line.strip() for line in head.text.split("\n"))
    return all(_PREAMBLE.match(line) for line in lines if line)


def is_brat(head: Head, options: ReadOptions) -> bool:
    if head.name.endswith(".txt") and options.wants_labels and not options.whole_sequence:
        return os.path.isfile(head.name.removesuffix("txt") + "ann")
    return head.name.endswith(".ann")


def brat_documents(files: Sequence[FilePath]) -> list[FilePath] | None:
    """Return one file for each document if these are brat's files, and else None."""
    stems = {os.fspath(file)[:-4] for file in files if os.fspath(file).endswith(".ann")}
    if not stems:
        return None
    documents = []
    for file in files:
        stem, suffix = os.path.splitext(file)
        is_unannotated_text = suffix == ".txt" and stem not in stems
        if suffix == ".ann" or is_unannotated_text:
            documents.append(file)
    return documents


def is_json(head: Head, options: ReadOptions) -> bool:
    return head.has_suffix(".jsonl", ".ndjson", ".json") or bool(_JSON.match(head.text))


def is_conllu(head: Head, options: ReadOptions | None = None) -> bool:
    """Some corpora are named .conllu and have three columns, so the name alone does not do."""
    if declared_columns(head) or _CONLLU.match(head.text):
        return True
    rows = [x.strip().split("\t") for x in head.lines(_SAMPLE_LINES) if x[:1].isdigit()]
    return head.has_suffix(".conllu") and share(len(row) == 10 for row in rows) > 0.5


def declared_columns(head: Head) -> list[str]:
    """Return the columns that a file of CoNLL-U Plus names on its first line."""
    found = _CONLLU_PLUS.match(head.text)
    return found[1].split() if found else []


def is_knp(head: Head, options: ReadOptions | None = None) -> bool:
    if head.has_suffix(".knp"):
        return True
    return "\nEOS" in head.text and bool(_KNP_MORPHEME.search(head.text[:4000]))


def is_analysis(head: Head) -> bool:
    """Tell whether a file is a Japanese analyser's output."""
    return bool(_MECAB.match(head.text + "\n")) or is_knp(head)


def is_crfsuite(head: Head, options: ReadOptions) -> bool:
    """Tell whether each line is a label and then attributes such as w=cat or size:2.

    Columns of features, as in "Hunde Case=Nom NOUN", look much the same. But their first field is
    a word, and has more different values than the fields after it.
    """
    if options.known_labels or options.names_columns or options.whole_sequence:
        return False
    lines = (line.strip() for line in head.lines(_SAMPLE_LINES))
    rows = [line.split("\t") for line in lines if "\t" in line and not line.startswith("#")]
    later = [field for row in rows for field in row[1:]]
    weighted = head.text.startswith("@weight")
    if not (len(later) > len(rows) or weighted) or share(map(_ATTRIBUTE.fullmatch, later)) <= 0.6:
        return False
    if any("=" in row[0] for row in rows if row[0] != "="):
        return False
    if weighted or share(SPAN_LABEL.fullmatch(row[0]) for row in rows) > 0.9:
        return True
    if len({len(row) for row in rows}) > 1:
        return True
    labels, *attributes = (set(column) for column in zip(*rows, strict=True))
    ends_in_tags = len(attributes[-1]) > 1 and not any(map(_ATTRIBUTE.fullmatch, attributes[-1]))
    return len(labels) * (2 if ends_in_tags else 1) <= max(map(len, attributes))


def has_sentence_in_each_row(head: Head, options: ReadOptions) -> bool:
    return holds_sentences(grid_of(head, options), options)


def may_have_labelled_lines(head: Head, options: ReadOptions) -> bool:
    return options.whole_sequence and options.labelled is not False


def is_raw_text(head: Head, options: ReadOptions) -> bool:
    """Tell whether each line is a text, and not a token with its columns."""
    if options.whole_sequence:
        return True
    grid = grid_of(head, options)
    if not grid.rows or grid.names or options.names_columns:
        return False
    if grid.dialect.separator == "\t" and grid.width > 1:
        return False
    labelled = any(_holds_labels(column, grid, options) for column in grid.columns)
    if grid.width > 1 and labelled and grid.regularity >= 0.5:
        return False
    if grid.regularity <= 0.5:  # The lines have all kinds of lengths.
        return True
    if all(column.is_numeric for column in grid.columns):  # They are frames.
        return False
    if options.labelled and options.known_labels:  # A text could not be scored.
        return False
    if grid.width == 1:
        return _has_several_tokens_a_line(grid, options)
    return not _has_columns_of_tags(grid, options)


def _holds_labels(column: Column, grid: Grid, options: ReadOptions) -> bool:
    # Tags such as "," and "$" are also words of any text.
    telling = {label for label in options.known_labels if any(map(str.isalnum, label))}
    is_short_text = len(grid.rows) <= _FEW_LINES and grid.width > (options.inputs or 1) + 2
    if column.share_of(telling) > 0.5 and not is_short_text:
        return True
    # A word such as "U-Boat" has the shape of a span label too.
    has_outside = "O" in column.counts or "<other>" in column.counts
    is_sure = has_outside or grid.has_sentences_of_rows or not options.known_labels
    return column.has_labels and is_sure


def _has_several_tokens_a_line(grid: Grid, options: ReadOptions) -> bool:
    lines = [" ".join(row) for row in grid.rows[:_SAMPLE_LINES]]
    tokeniser = options.tokeniser
    if share(" " in line for line in lines) > 0.25:
        return True
    has_a_text = any(len(line.split()) >= _WORDS_OF_A_TEXT for line in lines)
    if (has_a_text or tokeniser.analyses) and not grid.has_sentences_of_rows:
        return True
    sentences = tokeniser.split(lines)
    split = [len(x) > 1 or tokeniser.is_unsplit(x) for x in sentences]
    unspaced = share(unspaced_length(line) for line in lines) > 0.5
    return share(split) > (0.25 if unspaced else 0.5)


def _has_columns_of_tags(grid: Grid, options: ReadOptions) -> bool:
    """Tell whether lines that all have the same few words are rows."""
    first, last, rows = grid.columns[0], grid.columns[-1], len(grid.rows)
    # Just the model's inputs, or numbered tokens such as "1 Anna".
    if grid.width == options.inputs or (first.first_position and grid.has_sentences_of_rows):
        return True
    if grid.dialect.separator != " " and not options.known_labels:
        return True
    has_few_values = 2 * min(first.distinct, last.distinct) <= rows
    if options.known_labels:  # They would be another model's labels, which blank lines must show.
        return grid.has_sentences_of_rows and (has_few_values or last.has_tag_shape)
    is_narrow, is_short = grid.width < 4, rows <= _FEW_LINES
    if last.has_tag_shape or first.has_tag_shape or has_few_values:
        return is_narrow or not is_short  # "Anna NNP", but not one line of "we all love NY".
    return is_narrow and (is_short or grid.has_sentences_of_rows)  # "Anna noun".
