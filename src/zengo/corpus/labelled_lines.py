"""A text on each line, with one label before or after it."""

import re
from dataclasses import dataclass

from zengo.base.errors import InputError
from zengo.corpus.block import Block, Request
from zengo.corpus.source import Chunk, Source
from zengo.corpus.table import Table

_SAMPLE_LINES = 500
_LABEL_HEADING = re.compile(r"labels?|class|category|sentiment|polarity|intent|target|y", re.I)


@dataclass(frozen=True)
class LabelledLines:
    request: Request
    separator: str
    label_first: bool
    has_header: bool = False

    def ends_sentence(self, line: str) -> bool:
        return True

    def is_blank(self, line: str) -> bool:
        return not line.strip(" \t" + self.separator)

    def split(self, line: str) -> tuple[str, str] | None:
        """The label and the text, which may itself hold the separator."""
        line = line.strip(" ").rstrip(" \t" + self.separator * self.label_first)
        if self.label_first:
            label, found, text = line.partition(self.separator)
        else:
            text, found, label = line.rpartition(self.separator)
        label, text = (self._unquoted(field.strip(" \t")) for field in (label, text))
        return (label, text) if found and label else None

    def _unquoted(self, field: str) -> str:
        inner = field[1:-1]
        if self.separator == " " or field[:1] + field[1:][-1:] != '""':
            return field
        return field if '"' in inner.replace('""', "") else inner.replace('""', '"')

    def parse(self, chunk: Chunk) -> Block:
        lines, pairs = [], []
        for number, line in enumerate(chunk.data.decode().split("\n")):
            if self.is_blank(line) or (self.has_header and chunk.first_line + number == 1):
                continue
            if (pair := self.split(line)) is None:
                raise InputError(f"{chunk.place(number)}: this is not a label and a text")
            lines.append(number)
            pairs.append(pair)
        sentences = self.request.tokeniser.split([text for _, text in pairs])
        for sentence, (label, _) in zip(sentences, pairs, strict=True):
            sentence.label = label
        start = chunk._replace(data=b"")
        return Block(Table.of(sentences, lambda s: start.place(lines[s])), parsed=sentences)


def labelled_lines(source: Source, request: Request) -> LabelledLines | None:
    """The layout that gives the fewest different labels, or a model's own; None for bare text."""
    if request.labelled is False or request.format == "text":
        return None
    sample = source.head.split("\n")
    sample = [sample[0], *sample[1 :: len(sample) // _SAMPLE_LINES + 1]]
    fits = []
    # A label after a space is not looked for: it could not be told from a last word.
    for separator, first in [*((x, y) for x in "\t;," for y in (True, False)), (" ", True)]:
        layout = LabelledLines(request, separator, first)
        pairs = [layout.split(line) for line in sample if not layout.is_blank(line)]
        labels = [pair[0] for pair in pairs if pair is not None]
        header = len(labels) > 1 and labels[0] not in labels[1:]
        header = (
            header and bool(_LABEL_HEADING.fullmatch(labels[0])) and not layout.is_blank(sample[0])
        )
        usable = [
            x for x in labels[header:] if not request.known_labels or x in request.known_labels
        ]
        if len(usable) > 0.8 * (len(pairs) - header):
            if separator == "\t" and any(pair and "\t" in pair[1] for pair in pairs[:1]):
                raise InputError(f"{source.name}: lines must have two fields, a label and a text")
            fits.append(
                (len({*usable}), len(usable), LabelledLines(request, separator, first, header))
            )
    if fits:
        labels_found, count, layout = min(fits, key=lambda fit: fit[0])
        if request.known_labels or count < 10 or labels_found <= count / 2:
            return layout
    if request.labelled and source.head.strip():
        known = " of the model's" if request.known_labels else ""
        raise InputError(f"{source.name}: each line needs a label{known}, a tab and a text")
    return None
