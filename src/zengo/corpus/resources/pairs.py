"""Files of pairs: sentences and their translations, or images and their captions."""

import re
from pathlib import Path

import numpy as np

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect import line_layouts as lists
from zengo.corpus.io.fields import Lines
from zengo.corpus.io.files import Encoding, name_of
from zengo.corpus.io.source import Chunk, Source


def read_lines(path: FilePath, encoding: Encoding = "utf-8") -> list[str]:
    with Source(path, encoding) as source:
        return [line for _, line in source.lines()]


def read_pairs(
    path: FilePath, targets: FilePath | None = None, *, encoding: Encoding = "utf-8"
) -> list[tuple[str, str]]:
    """Two fields a line, a tab apart; or the lines of two files, side by side. Blank lines and
    a heading are passed over."""
    if targets is None:
        return [(first, second) for _, first, second in _rows(path, encoding)]
    sides = [read_lines(file, encoding) for file in (path, targets)]
    for lines in sides:
        while lines and not lines[-1].strip():
            lines.pop()
    if len(sides[0]) != len(sides[1]):
        raise InputError(f"{path} has {len(sides[0]):,} lines but {targets} has {len(sides[1]):,}")
    pairs = [(first.strip(), second.strip()) for first, second in zip(*sides, strict=True)]
    for number, pair in enumerate(pairs, 1):
        if any(pair) and not all(pair):
            raise InputError(
                f"{targets if pair[0] else path}, line {number}: only this side is empty"
            )
    return [pair for pair in pairs if any(pair)]


def read_captions(
    path: FilePath, images: FilePath | None = None, *, encoding: Encoding = "utf-8"
) -> list[tuple[Path, str]]:
    """Lines of an image's name, perhaps with "#n" after it, and a caption. Names are looked for in
    the folder `images`, by default the file's own."""
    folder, pairs = Path(path).parent if images is None else Path(images), []
    for place, name, caption in _rows(path, encoding):
        if not (image := folder / re.sub(r"#\d+$", "", name)).is_file():
            raise InputError(f"{place}: there is no image {image}")
        pairs.append((image, caption))
    return pairs


def _rows(path: FilePath, encoding: Encoding) -> list[tuple[str, str, str]]:
    """Return each row's place and its two texts."""
    texts = read_lines(path, encoding)
    lines = Lines(Chunk.of("\n".join(texts), name_of(path)), lists.pairs_dialect(texts))
    lines.require_closed_quotes()
    filled = np.flatnonzero(lines.counts)
    if len(filled) and lists.PAIRS_HEADER.fullmatch(texts[filled[0]]):
        filled = filled[1:]
    rows = []
    for line, fields in zip(filled.tolist(), lines.rows(filled), strict=True):
        if len(fields) != 2 or not all(map(str.strip, fields)):
            raise InputError(f"{lines.place(line)}: this is not two texts with a tab between")
        rows.append((lines.place(line), fields[0].strip(), fields[1].strip()))
    return rows
