"""`Table`: many sentences, stacked column by column, as the models take them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any, Self, cast

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, locate, pieces, take_pieces
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in, placer, plain_choice, spell_choice
from zengo.base.strings import Strings, concatenate
from zengo.corpus.frames import checked_frames, is_frames, stacked_frames
from zengo.corpus.sentence import Sentence
from zengo.spans.annotation import Annotation
from zengo.spans.scheme import Evidence, ExtraSpan


@dataclass(frozen=True)
class Table:
    columns: list[Strings]  # The words, then any extra inputs.
    labels: Strings | None
    bounds: Array
    place: Callable[[int], str]  # Names where a token came from, for messages.
    predicted: Strings | None = None
    frames: Array | None = None
    sentence_labels: Strings | None = None
    #: If the labels were made from spans at offsets: the spans that they do not show.
    extra_spans: list[ExtraSpan] | None = None

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sentence],
        name: Callable[[int], str] | None = None,
        with_labels: bool = True,
    ) -> Self:
        """`name` says where a sentence came from. Labels are kept if every sentence has them."""
        filled = [(s, sentence) for s, sentence in enumerate(sentences) if sentence.tokens]
        width = 1 + len(filled[0][1].columns) if filled else 1
        labelled = with_labels and all(sentence.labels is not None for _, sentence in filled)
        stacks: list[list[list[str]]] = [[] for _ in range(width + labelled)]
        for s, sentence in filled:
            parts = [sentence.tokens, *sentence.columns, *[sentence.labels or []] * labelled]
            if fault := _fault(sentence, parts, width):
                raise InputError(f"{name(s) if name else f'sequence {s}'}: {fault}")
            for stack, part in zip(stacks, parts, strict=True):
                stack.append(part)
        bounds = bounds_in(sentences)
        place = (lambda token: name(locate(bounds, token)[0])) if name else placer(bounds)
        flat = [list(chain.from_iterable(stack)) for stack in stacks]
        if labelled and set(map(type, flat[width])) - {str}:
            flat[width] = list(map(spell_choice, flat[width]))
        columns = [_strings(values, place) for values in flat]
        name = name or "sequence {}".format
        whole: list[Any] = [sentence.label for sentence in sentences]
        return cls(
            columns[:width],
            columns[width] if labelled else None,
            bounds,
            place,
            frames=stacked_frames({s: sentence.frames for s, sentence in filled}, name),
            sentence_labels=_strings(whole, name) if whole and None not in whole else None,
        )

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        if len(tables) == 1:
            return tables[0]
        bounds = join_bounds(x.bounds for x in tables)
        whole = [x.sentence_labels for x in tables if len(x.bounds) > 1]
        tables = [table for table in tables if table.tokens] or tables[:1]
        for table in tables:
            table.require_width(len(tables[0].columns), "earlier sentences have")
        starts, places = bounds_of([t.tokens for t in tables]), [t.place for t in tables]

        def place(token: int) -> str:
            part, position = locate(starts, token)
            return places[part](position)

        def joined(parts: Sequence[Strings | None]) -> Strings | None:
            present = [part for part in parts if part is not None]
            return concatenate(present) if len(present) == len(parts) else None

        extra = [
            span._replace(start=span.start + first, end=span.end + first)
            for table, first in zip(tables, starts.tolist(), strict=False)
            for span in table.extra_spans or ()
        ]
        return cls(
            [concatenate(parts) for parts in zip(*(t.columns for t in tables), strict=True)],
            joined([table.labels for table in tables]),
            bounds,
            place,
            joined([table.predicted for table in tables]),
            stacked_frames({n: t.frames for n, t in enumerate(tables)}, lambda n: places[n](0)),
            joined(whole) if whole else None,
            None if all(table.extra_spans is None for table in tables) else extra,
        )

    @property
    def tokens(self) -> int:
        return int(self.bounds[-1])

    def part(self, first: int, last: int) -> "Table":
        """Sentences first to last - 1."""
        rows = slice(self.bounds[first], self.bounds[last])
        bounds = self.bounds[first : last + 1] - rows.start
        return self._taken(slice(first, last), rows, bounds, lambda token: token + rows.start)

    def portable(self, first: int, last: int) -> "Table":
        """As `part`, with nothing of the other sentences in it."""
        part = self.part(first, last)
        *columns, labels = (x and Strings.packed(*x.pack()) for x in (*part.columns, part.labels))
        place = partial(_place_in, part.bounds, first)
        return Table(cast(list[Strings], columns), labels, part.bounds, place, None, part.frames)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def label_count(self) -> int:
        return 0 if self.labels is None else self.labels.distinct()[0].size

    def take(self, sentences: Array) -> "Table":
        bounds, rows = take_pieces(self.bounds, sentences)
        return self._taken(sentences, rows, bounds, rows.__getitem__)

    def _taken(
        self,
        sentences: Array | slice,
        rows: Array | slice,
        bounds: Array,
        row: Callable[[int], Any],
    ) -> "Table":
        return Table(
            [column.take(rows) for column in self.columns],
            self.labels and self.labels.take(rows),
            bounds,
            lambda token: self.place(row(token)),
            frames=None if self.frames is None else self.frames[rows],
            sentence_labels=self.sentence_labels and self.sentence_labels.take(sentences),
        )

    def targets(self, whole_sequence: bool) -> "Table":
        """What gets labelled: this table's tokens, or each sentence as one token."""
        if not whole_sequence:
            return self
        count = len(self.bounds) - 1

        def place(s: int) -> str:
            filled = self.bounds[s] < self.bounds[s + 1]
            return self.place(self.bounds[s]) if filled else f"sequence {s}"

        return Table([], self.sentence_labels, np.arange(count + 1), place)

    def require_words(self) -> None:
        if self.frames is not None:
            raise InputError(f"{self.place(0)}: these are frames, but the model reads words")

    def word_columns(self, width: int) -> list[Strings]:
        """For a model that reads this many."""
        self.require_words()
        advice = "; if a file has more, read it with --input-columns all"
        self.require_width(width, "the model reads", advice if len(self.columns) < width else "")
        # A table with no tokens cannot tell how many columns it has.
        return self.columns if self.tokens else self.columns[:1] * width

    def require_width(self, width: int, reason: str, advice: str = "") -> None:
        if self.tokens and len(self.columns) != width:
            found = f"tokens have {len(self.columns)} input column(s)"
            raise InputError(f"{self.place(0)}: {found}, but {reason} {width}{advice}")

    def sentences(self) -> list[Sentence]:
        words, *extras = (pieces(column.tolist(), self.bounds) for column in self.columns)
        labels = None
        if self.labels is not None:
            distinct, ids = self.labels.distinct()
            names = [*map(plain_choice, distinct.tolist())]
            labels = pieces([names[i] for i in ids.tolist()], self.bounds)
        return [
            Sentence(tokens, labels[s] if labels else None, [extra[s] for extra in extras])
            for s, tokens in enumerate(words)
        ]


def _place_in(bounds: Array, first: int, token: int) -> str:
    sequence, position = locate(bounds, token)
    return f"sequence {first + sequence}, position {position}"


def _fault(sentence: Sentence, parts: list[list[str]], width: int) -> str | None:
    if 1 + len(sentence.columns) != width:
        return f"tokens have {1 + len(sentence.columns)} column(s), but earlier ones have {width}"
    for number, part in enumerate(parts):
        if len(part) != len(sentence):
            what = "labels" if number == width else f"values in column {number + 1}"
            return f"there are {len(sentence)} tokens but {len(part)} {what}"
    return None


def _strings(values: list[str], place: Callable[[int], str]) -> Strings:
    try:
        return Strings.of(values)
    except TypeError:
        token = next(t for t, value in enumerate(values) if not isinstance(value, str))
        raise InputError(f"{place(token)}: {values[token]!r} is not a string") from None


def sentence_of(tokens: Any, labels: list[str] | None = None) -> Sentence:
    """From words, from rows of a word and its extra columns, or from frames."""
    if is_frames(tokens):
        return Sentence([""] * len(tokens), labels, frames=checked_frames(tokens))
    tokens = list(tokens)
    if tokens and all(map(isinstance, tokens, repeat((list, tuple)))) and all(tokens):
        rows: list[list[str]] = tokens
        width = max(map(len, rows))
        if min(map(len, rows)) == width:
            words, *columns = map(list, zip(*rows, strict=True))
        else:  # The table will say which column is short.
            words, *columns = ([row[c] for row in rows if c < len(row)] for c in range(width))
        return Sentence(words, labels, columns)
    return Sentence(tokens, labels)


def scheme_evidence(table: Table, unlabelled: str | None) -> Evidence:
    if table.labels is None:
        return Evidence.none()
    return Annotation.of(table.labels, table.bounds, table.place, unlabelled).evidence()
