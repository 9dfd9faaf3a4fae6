"""`Table`: many sentences, stacked column by column, as the models take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat
from typing import Any, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, locate, split_list, take_segments
from zengo.base.errors import InputError
from zengo.base.partial_labels import decode_partial_label, encode_partial_label
from zengo.base.sequences import Placer, bounds_in, token_places
from zengo.base.strings import Strings, concatenate
from zengo.corpus.frames import checked_frames, is_frames, stacked_frames
from zengo.corpus.sentence import Sentence, continues_document
from zengo.corpus.text.normal_form import composed_words
from zengo.spans.annotation import Annotation
from zengo.spans.scheme_detection import SchemeEvidence
from zengo.spans.span import ExtraSpan


@dataclass(frozen=True)
class Table:
    """The tokens of many sentences. Sentence s has the rows `bounds[s]:bounds[s + 1]`."""

    #: The words, and then any extra inputs.
    columns: list[Strings]
    labels: Strings | None
    bounds: Array
    #: Says where a token came from.
    place: Placer
    #: The labels that a model gave, if the file has those too.
    predicted: Strings | None = None
    #: Real-valued input, shaped (tokens, width). The words are then empty.
    frames: Array | None = None
    #: One label for each sentence.
    sentence_labels: Strings | None = None
    #: The spans that the labels do not show, and those that the predicted labels do not.
    extra_spans: list[ExtraSpan] | None = None
    extra_predicted: list[ExtraSpan] | None = None
    #: Whether the labels were made from spans at character offsets, and so are in IOB2.
    labels_from_offsets: bool = False
    #: For each sentence, whether it is in one document with the one before. With None, none is.
    continues_document: Array | None = None

    @classmethod
    def of(
        cls, sentences: Sequence[Sentence], name: Placer | None = None, with_labels: bool = True
    ) -> Self:
        """Stack sentences into a table. Labels are kept if every sentence has them.

        `name` says where a sentence came from. By default, messages give its number.
        """
        sentence_place = name or "sequence {}".format
        filled = {number: each for number, each in enumerate(sentences) if each.tokens}
        has_labels = with_labels and all(each.labels is not None for each in filled.values())
        width = _checked_width(filled, has_labels, sentence_place)
        bounds = bounds_in(sentences)
        place = partial(place_of_sentence, name, bounds) if name else token_places(bounds)

        words = list(chain.from_iterable([each.tokens for each in filled.values()]))
        columns = [_checked_strings(words, place)]
        for extra in range(width - 1):
            values = list(chain.from_iterable([each.columns[extra] for each in filled.values()]))
            columns.append(_checked_strings(values, place))
        labels = _stacked_labels(filled, place) if has_labels else None
        frames = {number: each.frames for number, each in filled.items()}
        return cls(
            columns,
            labels,
            bounds,
            place,
            frames=stacked_frames(frames, sentence_place),
            sentence_labels=_sentence_labels(sentences, sentence_place),
            extra_spans=_stacked_spans(filled, bounds, sentence_place) if has_labels else None,
            continues_document=np.array(continues_document(sentences), bool),
        )

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """Return the sentences of several tables as one. What any table lacks is dropped."""
        if len(tables) == 1:
            return tables[0]
        bounds = join_bounds(table.bounds for table in tables)
        sentence_labels = [table.sentence_labels for table in tables if len(table.bounds) > 1]
        continues = np.concatenate([~table._opens_document() for table in tables])
        # A table with no tokens cannot tell which columns it has.
        tables = [table for table in tables if table.tokens] or tables[:1]
        for table in tables:
            table.require_width(tables[0].width, "earlier sentences have")
        table_bounds = bounds_of([table.tokens for table in tables])
        placers = [table.place for table in tables]

        def place(token: int) -> str:
            number, token_in_table = locate(table_bounds, token)
            return placers[number](token_in_table)

        columns = zip(*(table.columns for table in tables), strict=True)
        frames = {number: table.frames for number, table in enumerate(tables)}
        return cls(
            columns=[concatenate(column) for column in columns],
            labels=_joined([table.labels for table in tables]),
            bounds=bounds,
            place=place,
            predicted=_joined([table.predicted for table in tables]),
            frames=stacked_frames(frames, lambda number: placers[number](0)),
            sentence_labels=_joined(sentence_labels) if sentence_labels else None,
            extra_spans=_joined_spans([table.extra_spans for table in tables], table_bounds),
            extra_predicted=_joined_spans([each.extra_predicted for each in tables], table_bounds),
            labels_from_offsets=any(table.labels_from_offsets for table in tables),
            continues_document=continues,
        )

    @property
    def tokens(self) -> int:
        """The number of tokens."""
        return int(self.bounds[-1])

    @property
    def width(self) -> int:
        """The number of input columns, the words included."""
        return len(self.columns)

    @property
    def label_count(self) -> int:
        """The number of different labels."""
        if self.labels is None:
            return 0
        distinct, _ = self.labels.distinct()
        return distinct.size

    @property
    def has_overlaps(self) -> bool:
        """Whether the labels leave out a span because it overlaps another."""
        return any(span.fits_tokens for span in self.extra_spans or ())

    @property
    def has_documents(self) -> bool:
        """Whether any document has more than one sentence."""
        return not self._opens_document().all()

    def document_bounds(self) -> Array:
        """Return the first sentence of each document, and then the number of sentences."""
        return np.append(np.flatnonzero(self._opens_document()), len(self.bounds) - 1)

    def _opens_document(self) -> Array:
        opens = np.ones(len(self.bounds) - 1, bool)
        if self.continues_document is not None:
            opens[1:] = ~self.continues_document[1:]
        return opens

    def take(self, sentences: Array) -> "Table":
        """Return the sentences that have these numbers, each as a document of its own."""
        bounds, rows = take_segments(self.bounds, sentences)
        return self._taken(sentences, rows, bounds, lambda token: self.place(rows[token]))

    def take_range(self, first: int, last: int) -> "Table":
        """Return the sentences `first` to `last - 1`, without copying their text."""
        start = self.bounds[first]
        rows = slice(start, self.bounds[last])
        bounds = self.bounds[first : last + 1] - start
        return self._taken(
            slice(first, last), rows, bounds, lambda token: self.place(start + token)
        )

    def labelled_range(self, first: int, last: int) -> "Table":
        """Return what `take_range` does, with all that is needed to score or to train on it."""
        start, end = int(self.bounds[first]), int(self.bounds[last])
        spans = [
            span.shifted(-start) for span in self.extra_spans or () if start <= span.start < end
        ]
        return replace(
            self.take_range(first, last),
            extra_spans=spans or None,
            labels_from_offsets=self.labels_from_offsets,
        )

    def portable(self, first: int, last: int) -> "Table":
        """Return what `take_range` does, as a copy that can be pickled without the rest."""
        shard = self.take_range(first, last)
        return Table(
            columns=[_packed(column) for column in shard.columns],
            labels=None if shard.labels is None else _packed(shard.labels),
            bounds=shard.bounds,
            place=partial(_place_in_shard, shard.bounds, first),
            frames=shard.frames,
            continues_document=shard.continues_document,
        )

    def _taken(
        self, sentences: Array | slice, rows: Array | slice, bounds: Array, place: Placer
    ) -> "Table":
        sentence_labels = self.sentence_labels
        continues = None
        if self.continues_document is not None and isinstance(sentences, slice):
            continues = self.continues_document[sentences]
        return Table(
            columns=[column.take(rows) for column in self.columns],
            labels=None if self.labels is None else self.labels.take(rows),
            bounds=bounds,
            place=place,
            frames=None if self.frames is None else self.frames[rows],
            sentence_labels=None if sentence_labels is None else sentence_labels.take(sentences),
            continues_document=continues,
        )

    def labelled_units(self, whole_sequence: bool) -> "Table":
        """Return what gets labelled: this table's tokens, or each sentence as one token."""
        if not whole_sequence:
            return self

        def place(sentence: int) -> str:
            first_token = self.bounds[sentence]
            is_empty = first_token == self.bounds[sentence + 1]
            return f"sequence {sentence}" if is_empty else self.place(first_token)

        return Table([], self.sentence_labels, np.arange(len(self.bounds)), place)

    def require_words(self) -> None:
        """Refuse frames, for a model that reads words."""
        if self.frames is not None:
            raise InputError(f"{self.place(0)}: these are frames, but the model reads words")

    def composed(self) -> Self:
        """Return this table with its input columns in NFC."""
        return replace(self, columns=[composed_words(column) for column in self.columns])

    def word_columns(self, width: int) -> list[Strings]:
        """Return the input columns for a model that reads this many, and refuse other input."""
        self.require_words()
        advice = "; if a file has more, read it with --input-columns all"
        self.require_width(width, "the model reads", advice if len(self.columns) < width else "")
        # A table with no tokens cannot tell how many columns it has.
        return self.columns if self.tokens else self.columns[:1] * width

    def require_width(self, width: int, reason: str, advice: str = "") -> None:
        """Refuse another number of input columns. `reason` is like "the model reads"."""
        if self.tokens and len(self.columns) != width:
            raise InputError(
                f"{self.place(0)}: tokens have {self.width} input column(s), but {reason} "
                f"{width}{advice}"
            )

    def sentences(self) -> list[Sentence]:
        """Return the table as sentences, with their labels and extra inputs."""
        words, *extras = (split_list(column.tolist(), self.bounds) for column in self.columns)
        labels = None
        if self.labels is not None:
            distinct, ids = self.labels.distinct()
            names = [decode_partial_label(name) for name in distinct.tolist()]
            labels = split_list([names[i] for i in ids.tolist()], self.bounds)
        sentences = [
            Sentence(tokens, labels[s] if labels else None, [extra[s] for extra in extras])
            for s, tokens in enumerate(words)
        ]
        for span in self.extra_spans or ():
            if span.fits_tokens:
                number, start = locate(self.bounds, span.start)
                sentence = sentences[number]
                sentence.extra_spans = [*sentence.extra_spans, span.shifted(start - span.start)]
        return sentences


def scheme_evidence(table: Table, unlabelled: str | None) -> SchemeEvidence:
    """Return what a table's labels show of their tag scheme. `unlabelled` stands for no label."""
    if table.labels is None:
        return SchemeEvidence.empty()
    return Annotation.of(table.labels, table.bounds, table.place, unlabelled).evidence()


def sentence_of(tokens: Any, labels: list[str] | None = None) -> Sentence:
    """Make a sentence from words, from rows of a word and its extra inputs, or from frames."""
    if is_frames(tokens):
        return Sentence([""] * len(tokens), labels, frames=checked_frames(tokens))
    tokens = list(tokens)
    are_rows = tokens and all(map(isinstance, tokens, repeat((list, tuple)))) and all(tokens)
    if not are_rows:
        return Sentence(tokens, labels)
    rows: list[list[str]] = tokens
    width = max(map(len, rows))
    if min(map(len, rows)) == width:
        words, *columns = map(list, zip(*rows, strict=True))
    else:  # The table will say which column is short.
        words, *columns = ([row[c] for row in rows if c < len(row)] for c in range(width))
    return Sentence(words, labels, columns)


def _checked_width(sentences: Mapping[int, Sentence], has_labels: bool, place: Placer) -> int:
    """Return the number of input columns, which must be the same, and full, in each sentence."""
    if not sentences:
        return 1
    width = 1 + len(next(iter(sentences.values())).columns)
    for number, sentence in sentences.items():
        fault = _shape_fault(sentence, width, has_labels)
        if fault is not None:
            raise InputError(f"{place(number)}: {fault}")
    return width


def _shape_fault(sentence: Sentence, width: int, has_labels: bool) -> str | None:
    """Say what is wrong with the number of a sentence's columns or values, if anything is."""
    if 1 + len(sentence.columns) != width:
        return f"tokens have {1 + len(sentence.columns)} column(s), but earlier ones have {width}"
    length = len(sentence.tokens)
    for number, column in enumerate(sentence.columns, start=2):
        if len(column) != length:
            return f"there are {length} tokens but {len(column)} values in column {number}"
    label_count = len(sentence.labels or ()) if has_labels else length
    if label_count != length:
        return f"there are {length} tokens but {label_count} labels"
    return None


def _stacked_labels(sentences: Mapping[int, Sentence], place: Placer) -> Strings:
    """Return every token's label, with partial ones spelt as text."""
    labels = list(chain.from_iterable([each.labels or () for each in sentences.values()]))
    if set(map(type, labels)) - {str}:
        labels = [encode_partial_label(label) for label in labels]
    return _checked_strings(labels, place)


def _sentence_labels(sentences: Sequence[Sentence], place: Placer) -> Strings | None:
    labels = [sentence.label for sentence in sentences]
    if not labels or None in labels:
        return None
    return _checked_strings(labels, place)


def _checked_strings(values: list[Any], place: Placer) -> Strings:
    try:
        return Strings.of(values)
    except TypeError:
        number = next(n for n, value in enumerate(values) if not isinstance(value, str))
        raise InputError(f"{place(number)}: {values[number]!r} is not a string") from None


def _joined(columns: Sequence[Strings | None]) -> Strings | None:
    """Return several tables' copies of a column as one, or None if any table lacks it."""
    present = [column for column in columns if column is not None]
    return concatenate(present) if len(present) == len(columns) else None


def _stacked_spans(
    sentences: Mapping[int, Sentence], bounds: Array, place: Placer
) -> list[ExtraSpan] | None:
    """Return the sentences' extra spans, counted through the table, or None if they have none."""
    stacked = []
    for number, sentence in sentences.items():
        for start, end, label in sentence.extra_spans:
            if not 0 <= start < end <= len(sentence):
                raise InputError(
                    f"{place(number)}: the extra span {(start, end, label)} is empty, or runs past "
                    f"the {len(sentence)} tokens"
                )
            stacked.append(ExtraSpan(start, end, label).shifted(int(bounds[number])))
    return stacked or None


def _joined_spans(
    by_table: Sequence[list[ExtraSpan] | None], table_bounds: Array
) -> list[ExtraSpan] | None:
    if all(spans is None for spans in by_table):
        return None
    shifts = table_bounds[:-1].tolist()
    return [
        span.shifted(shift)
        for spans, shift in zip(by_table, shifts, strict=True)
        for span in spans or ()
    ]


def _packed(column: Strings) -> Strings:
    """Return a copy of some strings that shares no data with any others."""
    return Strings.packed(*column.pack())


def place_of_sentence(sentence_place: Placer, bounds: Array, token: int) -> str:
    """Say where a token's sentence came from."""
    sentence, _ = locate(bounds, token)
    return sentence_place(sentence)


def _place_in_shard(bounds: Array, first_sentence: int, token: int) -> str:
    sentence, position = locate(bounds, token)
    return f"sequence {first_sentence + sentence}, position {position}"
