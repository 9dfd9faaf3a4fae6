"""`Table`: many sentences, stacked column by column, as the models take them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from zengo.base.arrays import Array, bounds_of, join_bounds, locate, pieces
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in, placer, spell_choice
from zengo.base.strings import Strings, concatenate
from zengo.corpus.sentence import Sentence


@dataclass(frozen=True)
class Table:
    columns: list[Strings]  # The words, then any extra inputs.
    labels: Strings | None
    bounds: Array
    place: Callable[[int], str]  # Names where a token came from, for messages.
    predicted: Strings | None = None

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
        return cls(columns[:width], columns[width] if labelled else None, bounds, place)

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        tables = [table for table in tables if table.tokens] or tables[:1]
        if len(tables) == 1:
            return tables[0]
        for table in tables:
            table.require_width(len(tables[0].columns), "earlier sentences have")
        starts, places = bounds_of([t.tokens for t in tables]), [t.place for t in tables]

        def place(token: int) -> str:
            part, position = locate(starts, token)
            return places[part](position)

        def joined(parts: Sequence[Strings | None]) -> Strings | None:
            present = [part for part in parts if part is not None]
            return concatenate(present) if len(present) == len(parts) else None

        return cls(
            [concatenate(parts) for parts in zip(*(t.columns for t in tables), strict=True)],
            joined([table.labels for table in tables]),
            join_bounds(table.bounds for table in tables),
            place,
            joined([table.predicted for table in tables]),
        )

    @property
    def tokens(self) -> int:
        return int(self.bounds[-1])

    def part(self, first: int, last: int) -> "Table":
        """Sentences first to last - 1."""
        rows = slice(self.bounds[first], self.bounds[last])
        return Table(
            [column.take(rows) for column in self.columns],
            None if self.labels is None else self.labels.take(rows),
            self.bounds[first : last + 1] - rows.start,
            lambda token: self.place(token + rows.start),
        )

    def require_width(self, width: int, reason: str) -> None:
        if self.tokens and len(self.columns) != width:
            found = f"tokens have {len(self.columns)} input column(s)"
            raise InputError(f"{self.place(0)}: {found}, but {reason} {width}")

    def sentences(self) -> list[Sentence]:
        words, *extras = (pieces(column.tolist(), self.bounds) for column in self.columns)
        labels = None if self.labels is None else pieces(self.labels.tolist(), self.bounds)
        return [
            Sentence(tokens, labels[s] if labels else None, [extra[s] for extra in extras])
            for s, tokens in enumerate(words)
        ]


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


def sentence_of(tokens: list[object], labels: list[str] | None = None) -> Sentence:
    """From words, or from rows of a word and its extra columns."""
    if tokens and all(isinstance(token, list | tuple) and token for token in tokens):
        rows: list[list[str]] = tokens  # type: ignore[assignment]
        width = max(map(len, rows))
        words, *columns = ([row[c] for row in rows if c < len(row)] for c in range(width))
        return Sentence(words, labels, columns)
    return Sentence(tokens, labels)  # type: ignore[arg-type]
