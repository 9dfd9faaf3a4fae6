"""The text that `zengo tag` writes, made as the input is read."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.destinations import Destination, opened_destination
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.live_source import LiveSource
from zengo.tasks.tagging.base import TaggerBase, predictor_of
from zengo.tasks.tagging.file_io.chunks import Extras, FileInput, TaggedChunk, query_chunks

_BLANK_LINE = b"\n\n"

if TYPE_CHECKING:
    from zengo.tasks.tagging.sentence_queries import SentenceQueries


class _ChunkText(NamedTuple):
    """The output for one chunk."""

    text: bytes
    #: Whether it is in the input's own format, and not JSON Lines.
    keeps_format: bool


def tagged_text(
    tagger: TaggerBase, files: FileInput, extras: Extras, jsonl: bool
) -> Iterator[bytes]:
    """Yield the output for some files, a chunk at a time."""
    needs_json = jsonl or extras.top or extras.counted_types
    render = partial(_as_json_lines if needs_json else _in_own_format, extras=extras)
    formats = set()
    ends_with_blank_line = True
    for answer in query_chunks(tagger, files, render):
        chunk = answer.value
        formats.add(chunk.keeps_format)
        if len(formats) > 1:
            raise InputError("these files would come back in different formats; give --jsonl")
        if chunk.keeps_format and answer.opens_file and not ends_with_blank_line:
            yield b"\n"  # Otherwise two files would share a sentence.
        yield chunk.text
        ends_with_blank_line = chunk.text.endswith(_BLANK_LINE)


def streamed_text(tagger: "SentenceQueries", path: FilePath, encoding: Encoding) -> Iterator[bytes]:
    """Yield each line of a file of tokens with its label, as soon as that is known."""
    n_columns = predictor_of(tagger).n_columns
    with LiveSource(path, encoding) as source:
        for is_blank, lines in groupby(source.lines(), _is_blank):
            if is_blank:
                yield from (b"\n" for _ in lines)
                continue
            unanswered: deque[str] = deque()
            for label in tagger.stream(_streamed_tokens(lines, n_columns, unanswered)):
                yield f"{unanswered.popleft()}\t{label}\n".encode(errors="backslashreplace")


def write_output(blocks: Iterable[bytes], output: Destination, inputs: list[FilePath]) -> None:
    """Write each block as soon as it is made, unless the output is one of the inputs."""
    with opened_destination(output, inputs) as stream:
        for block in blocks:
            stream.write(block)
            stream.flush()


def _in_own_format(chunk: TaggedChunk, extras: Extras) -> _ChunkText:
    """Return a chunk with its predictions in its own format, if that format can hold them."""
    parsed = chunk.parsed
    if parsed.relabel is None:
        return _as_json_lines(chunk, extras)
    names = chunk.predictions.label_encoder.output_labels
    layers = chunk.predictions.label_ids_by_layer()
    if len(layers) == 1:
        return _ChunkText(parsed.relabel(names, layers[0]), keeps_format=True)
    if parsed.relabel_layers is None:
        return _as_json_lines(chunk, extras)
    return _ChunkText(parsed.relabel_layers(names, layers), keeps_format=True)


def _as_json_lines(chunk: TaggedChunk, extras: Extras) -> _ChunkText:
    # Files of columns start sooner without this module.
    from zengo.tasks.tagging.file_io.json_output import json_lines

    return _ChunkText(json_lines(chunk, extras), keeps_format=False)


def _is_blank(numbered_line: tuple[int, str]) -> bool:
    _, line = numbered_line
    return not line.strip()


def _streamed_tokens(
    lines: Iterable[tuple[int, str]], n_columns: int, unanswered: deque[str]
) -> Iterator[list[str]]:
    """Yield the columns of each line, and add the line to those that wait for a label."""
    for number, raw_line in lines:
        line = raw_line.strip()
        fields = line.split("\t") if "\t" in line else line.split()
        if len(fields) != n_columns:
            raise InputError(
                f"line {number}: {len(fields)} field(s), but the model reads {n_columns}"
            )
        unanswered.append(line)
        yield fields
