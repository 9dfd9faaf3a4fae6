"""Files of pairs: sentences and their translations, or images and their captions."""

import csv
import re
from pathlib import Path

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.corpus.source import Source

_WRAPPED = re.compile(r'".*"\t".*"\s*')
_HEADING = re.compile(r"(source|src|input|image|file)\w*\W+(target|tgt|output|caption)\w*\W*", re.I)


def read_lines(path: FilePath, encoding: str = "utf-8") -> list[str]:
    with Source(path, encoding) as source:
        return [line for _, line in source.lines()]


def read_pairs(
    path: FilePath, targets: FilePath | None = None, *, encoding: str = "utf-8"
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
    path: FilePath, images: FilePath | None = None, *, encoding: str = "utf-8"
) -> list[tuple[Path, str]]:
    """Lines of an image's name, perhaps with "#n" after it, and a caption. Names are looked for in
    the folder `images`, by default the file's own."""
    folder, pairs = Path(path).parent if images is None else Path(images), []
    for place, name, caption in _rows(path, encoding):
        if not (image := folder / re.sub(r"#\d+$", "", name)).is_file():
            raise InputError(f"{place}: there is no image {image}")
        pairs.append((image, caption))
    return pairs


def _rows(path: FilePath, encoding: str) -> list[tuple[str, str, str]]:
    with Source(path, encoding) as source:
        lines = [(number, line) for number, line in source.lines() if line.strip(" \t,;")]
    sample, rows = [line for _, line in lines[:200]], []

    def two_fields(mark: str) -> bool:
        return sum(len(_fields(line, mark)) == 2 for line in sample) > 0.9 * len(sample)

    separator = "\t" if any("\t" in x for x in sample) else next(filter(two_fields, ";,"), "\t")
    wrapped = all(_WRAPPED.fullmatch(line) for line in sample)
    for number, line in lines[bool(lines and _HEADING.fullmatch(lines[0][1])) :]:
        if len(fields := _fields(line, separator, wrapped)) != 2 or not all(fields):
            raise InputError(f"{source.place(number)}: this is not two texts with a tab between")
        rows.append((source.place(number), fields[0], fields[1]))
    return rows


def _fields(line: str, separator: str, wrapped: bool = False) -> list[str]:
    """Between tabs, quotation marks are text, unless every field is `wrapped` in them."""
    line = line.rstrip(" \t")
    quoted = (wrapped or separator != "\t") and len(line) < csv.field_size_limit()
    fields = next(csv.reader([line], delimiter=separator)) if quoted else line.split(separator)
    return [field.strip() for field in fields]
