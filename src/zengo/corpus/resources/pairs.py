"""Files of pairs: sentences and their translations, or images and their captions."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.detect.dialects import pairs_dialect
from zengo.corpus.io.fields import Lines
from zengo.corpus.io.files import Encoding, name_of
from zengo.corpus.io.source import Chunk, Source

_HEADER = re.compile(
    r"\W*(source|src|input|image|file)\w*\W+(target|tgt|output|caption)\w*\W*", re.IGNORECASE
)
#: Flickr8k numbers an image's captions after its name.
_CAPTION_NUMBER = re.compile(r"#\d+$")


def read_pairs(
    path: FilePath, targets: FilePath | None = None, *, encoding: Encoding = "utf-8"
) -> list[tuple[str, str]]:
    """Read pairs of a source text and its target, from one file or from two.

    Blank lines and a header are passed over.

    Parameters
    ----------
    path : path
        A file with a source, a tab and a target on each line, or CSV with those two columns. If
        `targets` is given, it has only the sources.
    targets : path, default=None
        A file with the target of each source, on the line of the same number.
    encoding : str or mapping, default="utf-8"
        The files' encoding, as for `read`.

    Returns
    -------
    list of (str, str)
        Each source with its target.
    """
    if targets is None:
        return [(row.first, row.second) for row in _read_rows(path, encoding)]
    source_lines = _read_stripped_lines(path, encoding)
    target_lines = _read_stripped_lines(targets, encoding)
    if len(source_lines) != len(target_lines):
        raise InputError(
            f"{path} has {len(source_lines):,} lines but {targets} has {len(target_lines):,}"
        )
    pairs = []
    for number, (source, target) in enumerate(zip(source_lines, target_lines, strict=True), 1):
        if source and target:
            pairs.append((source, target))
        elif source or target:
            file = targets if source else path
            raise InputError(f"{file}, line {number}: only this side is empty")
    return pairs


def read_captions(
    path: FilePath, images: FilePath | None = None, *, encoding: Encoding = "utf-8"
) -> list[tuple[Path, str]]:
    """Read the captions of some images, and check that each image's file is there.

    Parameters
    ----------
    path : path
        A file with an image's name, a tab and a caption on each line. A name may have a number
        after it, as in "dog.jpg#2".
    images : path, default=None
        The folder of the images. By default it is the file's own.
    encoding : str or mapping, default="utf-8"
        The file's encoding, as for `read`.

    Returns
    -------
    list of (pathlib.Path, str)
        Each image with a caption. An image comes again for each of its captions.
    """
    folder = Path(path).parent if images is None else Path(images)
    pairs = []
    for place, name, caption in _read_rows(path, encoding):
        image = folder / _CAPTION_NUMBER.sub("", name)
        if not image.is_file():
            raise InputError(f"{place}: there is no image {image}")
        pairs.append((image, caption))
    return pairs


def read_lines(path: FilePath, encoding: Encoding = "utf-8") -> list[str]:
    """Return all the lines of a file, without their line endings."""
    with Source(path, encoding) as source:
        return [line for _, line in source.lines()]


def _read_stripped_lines(path: FilePath, encoding: Encoding) -> list[str]:
    """Return the lines without the spaces around them, and without any blank ones at the end."""
    lines = [line.strip() for line in read_lines(path, encoding)]
    while lines and not lines[-1]:
        lines.pop()
    return lines


class _PairRow(NamedTuple):
    """Where a row is, and its two texts."""

    place: str
    first: str
    second: str


def _read_rows(path: FilePath, encoding: Encoding) -> list[_PairRow]:
    texts = read_lines(path, encoding)
    lines = Lines(Chunk.of("\n".join(texts), name_of(path)), pairs_dialect(texts))
    lines.require_closed_quotes()
    filled = np.flatnonzero(lines.counts)
    if len(filled) and _HEADER.fullmatch(texts[filled[0]]):
        filled = filled[1:]
    rows = []
    for line, fields in zip(filled.tolist(), lines.rows(filled), strict=True):
        stripped = [field.strip() for field in fields]
        if len(stripped) != 2 or not all(stripped):
            raise InputError(f"{lines.place(line)}: this is not two texts with a tab between")
        rows.append(_PairRow(lines.place(line), *stripped))
    return rows
