"""Raw text, of which each line is one sequence."""

from zengo.base.errors import InputError
from zengo.corpus.document import one_sequence
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions


class RawText(Format):
    name = "text"
    description = "raw text, a sequence on each line"

    def __init__(self, head: Head, options: ReadOptions) -> None:
        if options.labelled and options.whole_sequence:
            known = " of the model's" if options.known_labels else ""
            raise InputError(f"{head.name}: each line needs a label{known}, a tab and a text")
        if options.labelled:
            advice = "; if it has a token on each line, give --format columns"
            raise InputError(
                f"{head.name}: this is raw text, which has no labels"
                + (advice if options.format == "auto" else "")
            )

    def parse(self, chunk: Chunk) -> ParsedChunk:
        return ParsedChunk(
            records=[
                Record(one_sequence(text), chunk.place(line), unused=UNANNOTATED)
                for line, text in enumerate(chunk.text_lines())
            ]
        )
