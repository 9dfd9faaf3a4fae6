"""Writing a corpus in another format, with nothing lost."""

import gzip
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.folders import write_folder
from zengo.base.options import with_docstring_entries
from zengo.base.writing import FileKind, FilePath, write_whole
from zengo.corpus.document import Document
from zengo.corpus.formats import load_format
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import STANDARD_STREAM, paths_in
from zengo.corpus.io.outputs import check_output, check_standard_output
from zengo.corpus.loading.arguments import is_in_memory
from zengo.corpus.loading.opening import open_file
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.loading.summary import require_tokens
from zengo.corpus.parsed_document import ParsedDocument
from zengo.corpus.read_options import ReadOptions, read_options_from
from zengo.corpus.registry import entry_named, writable_format_names
from zengo.corpus.sentence import Sentence


@with_docstring_entries(formats=f"The format to write: {', '.join(writable_format_names())}.")
def convert(path: Any, output: FilePath, to: str, *, scheme: str = "auto", **options: Any) -> None:
    """Write a corpus in another format. A conversion that would lose a span is refused.

    Only the text, its tokens and its labels are carried over, with extra input columns where the
    format has a place for them. What `zengo tag` predicted becomes Label Studio's pre-annotations.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        The corpus, as for `read`.
    output : path
        The file to write, or "-" for standard output. A name that ends in ".gz" is compressed. For
        brat it is a new folder.
    to : str
        {formats}
    scheme : str, default="auto"
        The scheme of the corpus's labels, if they are on tokens.
    **options
        The options of `read`, except `whole_sequence`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import zengo
    >>> zengo.convert([{"text": "to Oslo", "spans": [[3, 7, "LOC"]]}], "train.txt", to="columns")
    >>> Path("train.txt").read_text()
    'to\\tO\\nOslo\\tB-LOC\\n\\n'
    """
    format_class = load_format(entry_named(checked_choice("--to", to, *writable_format_names())))
    _check_output(output, format_class, inputs=[] if is_in_memory(path) else paths_in(path))
    corpus = ParsedCorpus.read_all(path, read_options_from(options))
    if format_class.holds_predictions:
        _keep_predicted_records(corpus)
    if corpus.has_annotated_records:
        corpus.keep_examples()
    documents = corpus.documents(scheme)
    texts = (record for record in corpus.records() if isinstance(record.item, Document))
    corpus.summary.left_out += Counter({"empty text": sum(record.is_blank for record in texts)})
    if not documents:
        require_tokens(corpus.summary)

    name = corpus.summary.name
    if format_class.writes_folder:
        files = [(file, [_utf8(text, name)]) for file, text in format_class.write_files(documents)]
        write_folder(output, files)
    else:
        data = b"".join(_utf8(text, name) for text in format_class.write(documents))
        if format_class.needs_reading_back:
            _require_same_when_read(data, format_class, documents)
        if output == STANDARD_STREAM:
            sys.stdout.buffer.write(data)
        elif os.fspath(output).lower().endswith(".gz"):
            write_whole(output, gzip.compress(data, mtime=0), "file")
        else:
            write_whole(output, data, "file")
    corpus.summary.announce()


def _keep_predicted_records(corpus: ParsedCorpus) -> None:
    """Make examples of the texts that only a model has labelled, which are worth passing on."""
    for record in corpus.records():
        if record.predicted is not None:
            if record.unused is not None or record.is_incomplete:
                record.is_prediction = True
            record.unused = None


def _utf8(text: str, corpus_name: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{corpus_name}: a text has half of a UTF-16 pair in it") from None


def _check_output(output: FilePath, format_class: type[Format], inputs: list[FilePath]) -> None:
    """Refuse to replace an input, a folder that has files, or a file of another format."""
    name = format_class.name
    if format_class.writes_folder:
        is_empty_folder = os.path.isdir(output) and not os.listdir(output)
        is_free = not os.path.lexists(output) or is_empty_folder
        if output == STANDARD_STREAM or not is_free:
            raise InputError(f"{output}: {name} is written to a new or empty folder")
    elif output == STANDARD_STREAM:
        check_standard_output(inputs)
    else:
        is_replaceable = partial(_is_corpus_in, format_class)
        kind = FileKind("file", f"corpus as --to {name} writes", is_replaceable)
        check_output(output, kind, inputs)


def _is_corpus_in(format_class: type[Format], path: FilePath) -> bool:
    """Tell whether a file opens with sentences in this format. Much else looks like one."""
    try:
        with open_file(path, ReadOptions()) as file:
            if file is None or file.reader.name != format_class.name:
                return False
            if not format_class.could_have_written(file.source.head()):
                return False
            records = file.reader.parse(next(file.chunks())).all_records()
    except InputError:
        return False
    return not all(record.is_blank for record in records)


class _WrittenSentence(NamedTuple):
    """A sentence that was written, and where its document came from."""

    tokens: list[str]
    labels: list[Any] | None
    place: str

    def is_same_as(self, sentence: Sentence) -> bool:
        return self.tokens == sentence.tokens and self.labels == sentence.labels

    def has_only_plain_values(self) -> bool:
        values = self.tokens + (self.labels or [])
        return all(value.isprintable() and value.strip() for value in values)


def _require_same_when_read(
    data: bytes, format_class: type[Format], documents: Sequence[ParsedDocument]
) -> None:
    """Refuse output that would be read as other tokens or labels than those that were written."""
    written = [
        _WrittenSentence(sentence.tokens, sentence.labels, document.records[0].place)
        for document in documents
        for sentence in document.sentences()
    ]
    keywords = {"format": format_class.name, **format_class.options_for_reading_back(documents)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "output")
        path.write_bytes(data)
        try:
            read_back = ParsedCorpus.read(path, read_options_from(keywords)).sentences()
        except InputError:
            # Nothing shows which sentence is at fault, so one with odd characters is blamed first.
            written.sort(key=_WrittenSentence.has_only_plain_values)
            read_back = []
    culprit = _first_difference(written, read_back)
    if culprit is not None:
        raise InputError(
            f"{culprit.place}: {format_class.name} cannot hold these tokens and labels; --to jsonl "
            "keeps them"
        )


def _first_difference(
    written: list[_WrittenSentence], read_back: list[Sentence]
) -> _WrittenSentence | None:
    """Return the first sentence that did not come back, or the last if more came than went."""
    for number, sentence in enumerate(written):
        if number == len(read_back) or not sentence.is_same_as(read_back[number]):
            return sentence
    return written[-1] if len(read_back) > len(written) else None
