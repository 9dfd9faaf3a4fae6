"""CRFsuite's data files: a token a line, its label and then its attributes, between tabs."""

import functools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect.profiles import SPAN_LABEL
from zengo.corpus.detect.samples import NEARLY_ALL, share
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk, Head, after_last_blank_line
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions

#: An attribute's name, in which a colon is escaped, and perhaps a colon and its value.
_ATTRIBUTE = re.compile(r"(?P<name>(?:\\[:\\]|[^:])*+)(?::(?P<value>.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\([:\\])")
#: Attributes as people name them, such as w=cat or size:2, and the share that must be so.
_TYPICAL_ATTRIBUTE = re.compile(r".+=.*|.+:[-+.\deE]+|__[BE]OS__")
_LEAST_TYPICAL_SHARE = 0.6
_ATTRIBUTE_AFTER_OTHER_SEPARATOR = re.compile(rb"[,; ]\S*[=:]")
_SAMPLE_LINES = 200
_SAMPLE_BYTES = 4096


class Sequences(NamedTuple):
    """The sequences in one of CRFsuite's data files, as `CRF.fit` takes them.

    Parameters
    ----------
    X : list of list
        For each token of each sequence, a list of its attributes or a dict of their values.
    y : list of list of str
        Each token's label.
    weights : list of float
        Each sequence's weight.

    Examples
    --------
    >>> from pathlib import Path
    >>> from zengo import read_crfsuite
    >>> _ = Path("data.txt").write_text("B-PER\\tw=Anna\\tsize:4\\nO\\tw=ran\\n")
    >>> read_crfsuite("data.txt")
    Sequences(X=[[{'w=Anna': 1.0, 'size': 4.0}, ['w=ran']]], y=[['B-PER', 'O']], weights=[1.0])
    """

    X: list[list[Any]]
    y: list[list[str]]
    weights: list[float]


class Crfsuite(Format):
    """Its tokens are lists of features, which only a `CRF` reads, through `crfsuite_chunks`."""

    name = "crfsuite"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether each line is a label and then attributes such as w=cat or size:2.

        Columns of features, as in "Hunde Case=Nom NOUN", look much the same. But their first field
        is a word, and has more different values than the fields after it.
        """
        if options.known_labels or options.names_columns or options.whole_sequence:
            return False
        lines = (line.strip() for line in head.lines(_SAMPLE_LINES))
        rows = [line.split("\t") for line in lines if "\t" in line and not line.startswith("#")]
        labels = [row[0] for row in rows]
        attributes = [field for row in rows for field in row[1:]]
        is_weighted = head.text.startswith("@weight")
        if len(attributes) <= len(rows) and not is_weighted:
            return False
        if share(map(_TYPICAL_ATTRIBUTE.fullmatch, attributes)) <= _LEAST_TYPICAL_SHARE:
            return False
        if any("=" in label and label != "=" for label in labels):
            return False
        if is_weighted or share(map(SPAN_LABEL.fullmatch, labels)) > NEARLY_ALL:
            return True
        has_uneven_rows = len({len(row) for row in rows}) > 1
        return has_uneven_rows or _has_fewest_values_first(rows)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        raise InputError(
            f"{head.name}: these are CRFsuite's features, for zengo.read_crfsuite or zengo train "
            "--format crfsuite; if they are words with their columns, give --format columns"
        )

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Never run, since no reader is made."""
        raise NotImplementedError


def read_crfsuite(path: FilePath, *, encoding: Encoding = "utf-8") -> Sequences:
    """Read a data file in CRFsuite's format, for `CRF.fit`.

    Parameters
    ----------
    path : path
        The file, or "-" for standard input. Each line has a token's label and then its attributes,
        with tabs between them, and a blank line ends a sequence.
    encoding : str or mapping, default="utf-8"
        The file's encoding, as for `read`.

    Returns
    -------
    Sequences
        A named tuple of the features `X`, the labels `y` and each sequence's `weights`.
    """
    return joined_sequences(crfsuite_chunks(path, encoding))


def crfsuite_chunks(path: FilePath, encoding: Encoding) -> Iterator[Sequences]:
    """Yield the sequences of each chunk of a file or a pipe, as soon as it has come."""
    with LiveSource(path, encoding) as source:
        yield from map(parse_crfsuite, source.chunks(after_last_blank_line))


def joined_sequences(chunks: Iterable[Sequences]) -> Sequences:
    """Return the sequences of several chunks together."""
    joined = Sequences([], [], [])
    for chunk in chunks:
        joined.X.extend(chunk.X)
        joined.y.extend(chunk.y)
        joined.weights.extend(chunk.weights)
    return joined


def parse_crfsuite(chunk: Chunk) -> Sequences:
    """Return the sequences in one chunk."""
    has_tabs = b"\t" in chunk.data
    if not has_tabs and _ATTRIBUTE_AFTER_OTHER_SEPARATOR.search(chunk.data[:_SAMPLE_BYTES]):
        raise InputError(f"{chunk.place(0)}: a label and its attributes must be tabs apart")
    sequences = Sequences([], [], [])
    items: list[Any] = []
    labels: list[str] = []
    weight = 1.0
    # A chunk ends in a line feed, so the last of these lines is blank and ends the last sequence.
    for number, line in enumerate(chunk.data.decode().split("\n")):
        label, *fields = line.rstrip(" \t").split("\t")
        try:
            if label.startswith("@"):
                name, weight = _name_and_value(label)
                if name != "@weight" or fields or weight < 0:
                    raise InputError(f"{label!r} is no label, and the only directive is @weight:N")
            elif label or fields:
                has_only_names = ":" not in line and "\\" not in line and "" not in fields
                labels.append(_ESCAPE.sub(r"\1", label) if "\\" in label else label)
                items.append(fields if has_only_names else _summed_values(fields))
            elif labels:
                sequences.X.append(items)
                sequences.y.append(labels)
                sequences.weights.append(weight)
                items = []
                labels = []
                weight = 1.0
        except InputError as error:
            raise InputError(f"{chunk.place(number)}: {error}") from None
    return sequences


def _has_fewest_values_first(rows: list[list[str]]) -> bool:
    """Tell whether the first column of some even rows has few enough values to be the labels."""
    first, *others = (set(column) for column in zip(*rows, strict=True))
    most_values = max(map(len, others))
    last = others[-1]
    ends_in_tags = len(last) > 1 and not any(map(_TYPICAL_ATTRIBUTE.fullmatch, last))
    if ends_in_tags:  # Those may be the labels, so more evidence is needed.
        return 2 * len(first) <= most_values
    return len(first) <= most_values


def _summed_values(fields: list[str]) -> dict[str, float]:
    """Return each attribute's value. One that comes twice gets the sum, as in CRFsuite."""
    item: dict[str, float] = {}
    for name, value in map(_name_and_value, filter(None, fields)):
        item[name] = item.get(name, 0) + value
    return item


@functools.lru_cache(1 << 16)
def _name_and_value(field: str) -> tuple[str, float]:
    attribute = _ATTRIBUTE.fullmatch(field)
    assert attribute is not None
    try:
        value = 1.0 if attribute["value"] is None else float(attribute["value"])
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f"what follows the colon in {field!r} is not a number; write a plain colon as \\:"
        )
    return _ESCAPE.sub(r"\1", attribute["name"]), value
