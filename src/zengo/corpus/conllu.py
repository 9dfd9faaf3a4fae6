"""CoNLL-U. The only input is FORM, since the other columns would give the answer away."""

import re
from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.block import Block, Request
from zengo.corpus.fields import Lines, sentence_bounds
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table

NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_OPENING = re.compile(r"\s*(#.*\n\s*)*\d+([-.]\d+)?(\t[^\t\n]+){9}[ \t]*(\n|$)")
_COMMENT = ord("#")


def looks_like_conllu(head: str) -> bool:
    return bool(_OPENING.match(head))


class Conllu:
    def __init__(self, request: Request, source: str) -> None:
        column = (request.column or request.conllu_column or "upos").lower()
        numbers = {key: n for n, name in enumerate(NAMES) if n > 1 for key in (name, str(n + 1))}
        if column not in numbers:
            wanted = f"the label column must be one of {', '.join(NAMES[2:])}"
            raise InputError(f"{source}: {wanted}, not {request.column!r}")
        self._label, self._request = numbers[column], request
        self.column = NAMES[self._label]

    def ends_sentence(self, line: str) -> bool:
        return not line.strip(" \t\n")

    def parse(self, chunk: Chunk) -> Block:
        lines = Lines(chunk, "\t")
        rows = np.flatnonzero(lines.counts)
        firsts = lines.field(rows, 0)
        rows = rows[firsts.data[firsts.starts] != _COMMENT]
        for line in rows[lines.counts[rows] != len(NAMES)]:
            found = f"{lines.counts[line]} tab-separated field(s)"
            raise InputError(f"{chunk.place(line)}: {found} where CoNLL-U has {len(NAMES)}")
        distinct, ids = lines.field(rows, 0).distinct()
        numbers = distinct.tolist()
        for i, number in enumerate(numbers):
            if not re.fullmatch(r"\d+([-.]\d+)?", number):
                raise InputError(f"{chunk.place(rows[ids == i][0])}: {number!r} is not a word's ID")
        # Multiword tokens (1-2) and empty nodes (1.1) are not labelled.
        tokens = rows[np.array([number.isdecimal() for number in numbers], bool)[ids]]
        gaps = lines.counts == 0
        gaps[rows[np.array([number == "1" for number in numbers], bool)[ids]]] = True

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            for name in names:
                if not name or not {"\t", "\n", "\r"}.isdisjoint(name):
                    raise InputError(
                        f"the label {name!r} cannot be written in CoNLL-U; use --jsonl"
                    )
            return lines.replaced(tokens, self._label, Strings.of(names).take(ids))

        column, request = lines.field(tokens, self._label), self._request
        labels = None if request.labelled is False or request.predicted else column
        start, bounds = chunk._replace(data=b""), sentence_bounds(tokens, gaps)
        words, predicted = [lines.field(tokens, 1)], column if request.predicted else None
        table = Table(words, labels, bounds, lambda t: start.place(tokens[t]), predicted)
        return Block(table, relabel)
