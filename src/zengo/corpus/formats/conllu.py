"""CoNLL-U and CoNLL-U Plus. The only input is FORM, since the rest would give the answer away."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.joint_labels import column_count, joined_columns, split_labels
from zengo.base.strings import Strings
from zengo.corpus.detect import treebanks
from zengo.corpus.detect.samples import most
from zengo.corpus.detect.treebanks import SPAN_LABEL_KEY, STANDARD_COLUMNS
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.shared.document_marks import by_next_sentence, document_comments
from zengo.corpus.formats.shared.label_places import TABS, LabelPlace
from zengo.corpus.formats.shared.misc_field import NO_SPACE
from zengo.corpus.io.fields import Lines, bounds_from, sentence_openings
from zengo.corpus.io.source import Chunk, Head, after_last_blank_line
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument

#: Any comments, and then a row of an ID and nine more fields.
_OPENING = re.compile(r"\s*(#.*\n\s*)*\d+([-.]\d+)?(\t[^\t\n]+){9}[ \t]*(\n|$)")
_COLUMNS_COMMENT = re.compile(r"\s*#\s*global\.columns\s*=(?P<names>.*)")
_ID = re.compile(r"\d+([-.]\d+)?")
#: How many lines show the format, and how many the columns of a file that is only tagged.
_FORMAT_SAMPLE_LINES = 200
_COLUMN_SAMPLE_LINES = 3000


def is_conllu(head: Head) -> bool:
    """Tell whether a file is CoNLL-U. Its name alone does not do, as some such have 3 columns."""
    if _declared_columns(head) or _OPENING.match(head.text):
        return True
    lines = head.lines(_FORMAT_SAMPLE_LINES)
    rows = [line.strip().split("\t") for line in lines if line[:1].isdigit()]
    return head.has_suffix(".conllu") and most(len(row) == len(STANDARD_COLUMNS) for row in rows)


class Conllu(Format):
    """The labels are in a column, under a key of the column MISC, or in several such places."""

    name = "conllu"
    inputs = 1
    document_marks = ("newdoc",)
    needs_reading_back = True

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file `is_conllu`."""
        return is_conllu(head)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        super().__init__(head, options)
        declared = _declared_columns(head)
        self._columns = declared or list(STANDARD_COLUMNS)
        self._options = options
        values = self._sample_values(head)
        word = treebanks.word_column(values, options, head.name)
        names = treebanks.label_places(values, word, options, head.name)
        if word in names:
            raise InputError(f"{head.name}: the words and the labels are both in {word.upper()}")

        self._word_column = self._columns.index(word)
        known = options.known_labels
        known_by_place = (
            [own for own, _ in split_labels(list(known))] if len(names) > 1 else [known]
        )
        self._places = [
            LabelPlace.of(name, values, its_known)
            for name, its_known in zip(names, chain(known_by_place, repeat(())), strict=False)
        ]
        self._has_labels = any(place.has_labels for place in self._places)
        if values[word] and not self._has_labels and options.labelled:
            empty = " and ".join(names)
            raise InputError(f"{head.name}: the {empty} column is empty; choose a --column")

        title = "CoNLL-U Plus" if declared else "CoNLL-U"
        labels = f"labels in {' and '.join(map(str, self._places))}" if names else "no labels"
        self.description = f"{title}, words in {word.upper()}, {labels}"
        word_column = None if word == "form" else word
        self.layout = ColumnLayout(",".join(names) or None, word_column=word_column)

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the end of the last blank line."""
        return after_last_blank_line(text)

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Return a table of the words, without multiword tokens and empty nodes."""
        options = self._options
        lines = Lines(chunk, TABS)
        comments, rows = self._comments_and_rows(lines)
        tokens, is_gap = self._words_among(lines, rows)
        bounds = bounds_from(sentence_openings(tokens, is_gap))

        labels = None
        if self._has_labels and options.labelled is not False:
            labels = self._labels(lines, tokens)
        line_place = lines.place
        table = Table(
            columns=[lines.field(tokens, self._word_column)],
            labels=None if options.predicted else labels,
            bounds=bounds,
            place=lambda token: line_place(tokens[token]),
            predicted=labels if options.predicted else None,
        )
        parsed = ParsedChunk(table)
        parsed.with_texts = partial(self._with_texts, table, lines, tokens, comments)
        if self._places:
            parsed.relabel = partial(self._relabelled, lines, tokens)
        if options.keeps_documents and b"newdoc" in chunk.data:
            marks = document_comments(lines, comments.tolist())
            parsed.document_ids = by_next_sentence(marks, tokens[bounds[:-1]])
        return parsed

    def _sample_values(self, head: Head) -> treebanks.ColumnValues:
        """Return each column's values. Labels may be rare, so to read them takes the whole head."""
        text = head.text
        if not self._options.wants_labels:
            text = "\n".join(head.lines(_COLUMN_SAMPLE_LINES))
        lines = Lines(Chunk.of(text, head.name), TABS)
        rows = np.flatnonzero(lines.counts == len(self._columns))
        if "id" in self._columns:
            rows = lines.where(rows, self._columns.index("id"), str.isdecimal)
        values = {}
        for number, name in enumerate(self._columns):
            distinct, _ = lines.field(rows, number).distinct()
            values[name] = set(distinct.tolist())
        return values

    def _comments_and_rows(self, lines: Lines) -> tuple[Array, Array]:
        """Return the lines that are comments, and the others, which must have every column."""
        width = len(self._columns)
        comments = lines.starting_with("#")
        if self._columns[0] != "id":  # Then "#" may be a word.
            comments = comments[lines.counts[comments] != width]
        is_row = lines.counts > 0
        is_row[comments] = False
        rows = np.flatnonzero(is_row)
        uneven = rows[lines.counts[rows] != width]
        if len(uneven):
            raise InputError(
                f"{lines.place(uneven[0])}: {lines.counts[uneven[0]]} tab-separated field(s) where "
                f"CoNLL-U has {width}"
            )
        return comments, rows

    def _words_among(self, lines: Lines, rows: Array) -> tuple[Array, Array]:
        """Return the lines of words, and marks on the lines at which a new sentence starts."""
        if "id" not in self._columns:
            return rows, lines.blank
        distinct, indices = lines.field(rows, self._columns.index("id")).distinct()
        ids = distinct.tolist()
        for index, id in enumerate(ids):
            if not _ID.fullmatch(id):
                raise InputError(
                    f"{lines.place(rows[indices == index][0])}: {id!r} is not a word's ID"
                )
        first_id = "0" if "0" in ids else "1"
        is_first = np.array([id == first_id for id in ids], bool)[indices]
        is_gap = lines.blank.copy()
        is_gap[rows[is_first]] = True
        # Multiword tokens (1-2) and empty nodes (1.1) are not labelled.
        is_word = np.array([id.isdecimal() for id in ids], bool)[indices]
        return rows[is_word], is_gap

    def _fields_at(self, place: LabelPlace, lines: Lines, tokens: Array) -> Strings:
        return lines.field(tokens, self._columns.index(place.column))

    def _labels(self, lines: Lines, tokens: Array) -> Strings:
        by_place = [each.labels_in(self._fields_at(each, lines, tokens)) for each in self._places]
        return joined_columns(by_place)

    def _relabelled(self, lines: Lines, tokens: Array, names: Sequence[str], ids: Array) -> bytes:
        """Return the chunk with token t labelled `names[ids[t]]`, and all else as it was."""
        if column_count(names) != len(self._places):
            raise InputError(
                f"the model's labels fill {column_count(names)} column(s), and --column must name "
                "as many; or use --jsonl"
            )
        is_joint = len(self._places) > 1
        by_place = split_labels(names) if is_joint else [(list(names), np.arange(len(names)))]
        fields: dict[int, Strings] = {}
        for place, (values, value_ids) in zip(self._places, by_place, strict=True):
            column = self._columns.index(place.column)
            old = fields[column] if column in fields else self._fields_at(place, lines, tokens)
            fields[column] = place.with_labels(old, values, value_ids[ids])
        return lines.replaced(tokens, fields)

    def _with_texts(
        self, table: Table, lines: Lines, tokens: Array, comments: Array
    ) -> list[Sentence]:
        """Return the sentences with their raw texts."""
        # Tagging starts sooner without it.
        from zengo.corpus.formats.shared.treebank_text import shown_sentences

        return list(shown_sentences(table, lines, tokens, comments, self._columns))

    @classmethod
    def write(cls, documents: Sequence["ParsedDocument"]) -> Iterator[str]:
        """Yield each sentence with its text. Span labels go in MISC, and plain labels in UPOS."""
        sentence_id = 0
        for document in documents:
            if document.needs_mark and document.id is None:
                yield "# newdoc\n"
            elif document.needs_mark:
                yield f"# newdoc id = {_on_one_line(document.id)}\n"
            for sentence in document.sentences():
                sentence_id += 1
                yield f"# sent_id = {sentence_id}\n# text = {_on_one_line(sentence.text)}\n"
                labels = document.complete_labels(sentence)
                yield "".join(_rows(sentence, labels, are_spans=document.scheme is not None)) + "\n"

    @classmethod
    def options_for_reading_back(cls, documents: Sequence["ParsedDocument"]) -> dict[str, Any]:
        """Return the column that `write` put the labels in."""
        return {"column": f"misc:{SPAN_LABEL_KEY}" if documents[0].scheme else "upos"}


def _declared_columns(head: Head) -> list[str]:
    """Return the columns that a file of CoNLL-U Plus names on its first line, in lower case."""
    comment = _COLUMNS_COMMENT.match(head.text)
    return comment["names"].lower().split() if comment else []


def _rows(sentence: Sentence, labels: list[str] | None, are_spans: bool) -> Iterator[str]:
    """Yield the line of each word."""
    touches_next = [end == start for (_, end), (start, _) in pairwise(sentence.offsets or [])]
    touches_next.append(False)
    for number, token in enumerate(sentence.tokens):
        upos = "_"
        entries = []
        if labels and are_spans:
            entries.append(f"{SPAN_LABEL_KEY}={labels[number]}")
        elif labels:
            upos = labels[number]
        if touches_next[number]:
            entries.append(NO_SPACE)
        misc = "|".join(entries) or "_"
        yield f"{number + 1}\t{token}\t_\t{upos}\t_\t_\t_\t_\t_\t{misc}\n"


def _on_one_line(value: Any) -> str:
    return " ".join(str(value).splitlines()).strip()
