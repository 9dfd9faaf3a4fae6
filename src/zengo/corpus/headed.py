"""CSV or TSV with a header, in which a column says what sentence a row belongs to."""

import re
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.block import Block, Request
from zengo.corpus.fields import Lines
from zengo.corpus.sample import Sample
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import OPENS, Chunk
from zengo.corpus.table import Table

_MOST_BEFORE = 5
_NUMBER = r"[ _.#-]*(ids?|idx|index|no|nr|num|number)?[ .#]*"
_SENTENCE = re.compile(rf"(sent|sentence|seq|sequence|utterance|doc|document){_NUMBER}", re.I)
_WORD = re.compile(r"(word|token|form)s?", re.I)
_TEXT = re.compile(r"text|sentence", re.I)
_LABEL = re.compile(r"((ner?|iob|bio|gold|entity)[ _-]?)?(label|tag)s?|ner?|iob2?|bio|entity", re.I)
#: Row numbers and offsets say nothing about a word, and a prediction would give the answer away.
_NO_INPUT = re.compile(
    rf"((word|token|row){_NUMBER})?|id|idx|index|unnamed: \d+|position|start|end|predicted", re.I
)


def headed(head: str, request: Request, source: str) -> "Headed | None":
    """Empty rows, a title or a spreadsheet's "sep=;" may come before the header."""
    lines = head.split("\n", _MOST_BEFORE + 1)[: _MOST_BEFORE + 1]
    for (before, line), separator in product(enumerate(lines), "\t;,"):
        names = [x.strip(' "') for x in line[:2000].rstrip(" \t" + separator).split(separator)]
        if any(separator in x.strip(" \t" + separator) for x in lines[:before]):
            continue
        keys = [n for n, name in enumerate(names) if _SENTENCE.fullmatch(name)]
        words = [n for name in (_WORD, _TEXT) for n, x in enumerate(names) if name.fullmatch(x)]
        if not words:
            continue
        keys = [key for key in keys if key != words[0]]
        # With a sentence on each row, a file of one column could as well be a list of words.
        by_row = len(names) > 1 and _TEXT.fullmatch(names[words[0]])
        sample = Sample(head.split("\n", before)[-1], separator)
        if keys or (by_row and _has_texts(sample, words[0])):
            return Headed(sample, before, names, keys, words[0], request, source)
    return None


def _has_texts(sample: Sample, column: int) -> bool:
    rows = sample.rows[1:]
    return sum(" " in "".join(row[column : column + 1]) for row in rows) > len(rows) / 2


class Headed:
    """A row opens a sentence if its `keys` differ from the last ones given. With no keys, each row
    is a sentence: a text, or with labels its tokens and those, both with spaces between."""

    def __init__(
        self,
        sample: Sample,
        before: int,
        names: list[str],
        keys: list[int],
        word: int,
        request: Request,
        source: str,
    ) -> None:
        self._sample, self._before = sample, before
        self._names, self._keys, self._word = names, keys, word
        self._request, self._seen, folded = request, list[str](), [name.lower() for name in names]
        self._predicted = None
        if request.predicted:
            self._predicted = folded.index("predicted") if "predicted" in folded else len(names) - 1
        others = [
            n
            for n, name in enumerate(names)
            if n not in (*keys, word, self._predicted) and not _NO_INPUT.fullmatch(name)
        ]
        labels = [n for n in others if _LABEL.fullmatch(names[n])]
        if request.column is not None:
            labels = [n for n in others if request.column.lower() in (folded[n], str(n + 1))]
        elif not labels and len(others) >= (
            request.inputs or (1 if request.labelled else len(names))
        ):
            labels = others[-1:] * bool(keys)
        if len(labels) > 1 or (not labels and (request.column or request.labelled)):
            offered = ", ".join(names[n] for n in others)
            cause = f"name the labels' --column, one of {offered}" if others else "no labels"
            raise InputError(f"{source}: {cause}")
        self._inputs = [word, *(n for n in others if n not in labels)]
        self._label = labels[0] if labels and request.labelled is not False else None

    def ends_sentence(self, line: str) -> int:
        fields = self._sample.fields(line)
        key = ["".join(fields[n : n + 1]) for n in self._keys]
        if not self._keys or not any(key):
            return not self._keys
        if self._seen in ([], key):
            self._seen = key
            return False
        self._seen = []
        return OPENS

    def parse(self, chunk: Chunk) -> Block:
        separator, width = self._sample.separator, len(self._names)
        place = chunk._replace(data=b"").place
        lines = Lines(chunk, separator, self._sample.quoted)
        rows = np.flatnonzero(lines.counts)
        rows = rows[chunk.first_line + rows > self._before]
        tokens = rows[chunk.first_line == 1 :]
        for line in tokens[lines.counts[tokens] > width]:
            raise InputError(
                f"{place(line)}: {lines.counts[line]} fields under a header of {width}"
            )

        def column(number: int, needed: str = "") -> Strings:
            values = lines.field_or_empty(tokens, number)
            for line in tokens[(values.starts == values.ends) & bool(needed)]:
                raise InputError(f"{place(line)}: the {needed} is empty")
            return values

        labels, predicted = (
            None if n is None else column(n, "label") for n in (self._label, self._predicted)
        )
        if not self._keys:
            return self._by_row(column(self._word).tolist(), labels, lambda s: place(tokens[s]))
        opens = np.arange(len(tokens)) == 0
        for values in map(column, self._keys):
            given = np.flatnonzero(values.ends > values.starts)
            opens[given] |= np.diff(values.distinct()[1][given], prepend=-1) != 0
        columns = [column(n, "token" * (n == self._word)) for n in self._inputs]

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            texts = Strings.of(
                [separator * width + self._sample.spelled(x) for x in (*names, "predicted")]
            )
            chosen = texts.take(
                np.append([len(names)] * (len(rows) - len(tokens)), ids).astype(int)
            )
            return lines.extended(
                rows, chosen._replace(starts=chosen.starts + lines.counts[rows] - 1)
            )

        bounds = np.append(np.flatnonzero(opens), len(tokens))
        return Block(Table(columns, labels, bounds, lambda t: place(tokens[t]), predicted), relabel)

    def _by_row(
        self, texts: list[str], labels: Strings | None, place: Callable[[int], str]
    ) -> Block:
        if labels is None:
            sentences = self._request.tokeniser.split(texts)
        else:
            sentences = [
                Sentence(x.split(), y.split()) for x, y in zip(texts, labels.tolist(), strict=True)
            ]
        return Block(Table.of(sentences, place), parsed=sentences)
