"""Ending the chunks of a file between its documents, in any format that marks them.

Formats know where a sentence ends, and parsing shows at which sentence a document starts. So the
place is found by parsing the end of a chunk, which costs little beside parsing all of it.
"""

from bisect import bisect_left
from functools import cache

from zengo.base.errors import InputError
from zengo.corpus.formats.base import Format
from zengo.corpus.io.source import Chunk
from zengo.corpus.parsed_chunk import ParsedChunk

#: In characters. A longer document is cut between sentences, so that memory stays bounded.
LONGEST_WHOLE_DOCUMENT = 1 << 23
#: So many of a file's first characters show whether it has a column or a key of documents.
_SAMPLE_CHARACTERS = 1 << 16
_FIRST_TAIL_CHARACTERS = 1 << 13


class DocumentBoundary:
    """Finds where one file's chunks may end. It remembers whether that file has documents."""

    def __init__(self) -> None:
        self._has_documents = False

    def find(self, reader: Format, text: str, opens_file: bool) -> int:
        """Do as the reader's `boundary`, but return the end of a document if the file has any."""
        end = reader.boundary(text, opens_file)
        try:
            if end and opens_file:
                sample = text[: reader.boundary(text[:_SAMPLE_CHARACTERS], opens_file) or end]
                self._has_documents = bool(_parsed(reader, sample, opens_file).document_ids)
            if end and not self._has_documents and any(x in text for x in reader.document_marks):
                self._has_documents = bool(_parsed(reader, text[:end], opens_file).document_ids)
            if not (end and self._has_documents):
                return end
            document_end = _before_last_document(reader, text, end, opens_file)
        except InputError:  # It is raised again, with its line, when the chunk is parsed.
            return end
        return document_end or (end if len(text) >= LONGEST_WHOLE_DOCUMENT else 0)


def _parsed(reader: Format, text: str, opens_file: bool) -> ParsedChunk:
    return reader.parse(Chunk.of(text, "")._replace(opens_file=opens_file, ends_file=False))


def _before_last_document(reader: Format, text: str, end: int, opens_file: bool) -> int:
    """Return where the last document before `end` starts, or 0 if there is only one."""
    tail_length = _FIRST_TAIL_CHARACTERS
    while True:
        start = reader.boundary(text[: end - tail_length], opens_file) if end > tail_length else 0
        tail_opens_file = opens_file and not start
        # The first sentence of a tail may only seem to open a document.
        n_before = max(_parsed(reader, text[start:end], tail_opens_file).document_ids, default=0)
        if n_before:
            return start + _after_sentences(reader, text[start:], n_before, tail_opens_file)
        if not start:
            return 0
        tail_length *= 4


def _after_sentences(reader: Format, text: str, count: int, opens_file: bool) -> int:
    """Return the first place at which a chunk may end that has so many sentences or records."""

    @cache
    def count_before(end: int) -> int:
        return _parsed(reader, text[:end], opens_file).size if end else 0

    def boundary(length: int) -> int:
        return reader.boundary(text[:length], opens_file)

    lengths = range(len(text) + 1)
    return boundary(bisect_left(lengths, count, key=lambda length: count_before(boundary(length))))
