"""The methods of `Tagger` for documents and files, which do what `zengo tag` and `count` do.

Each imports its part of `documents` or `file_io` when it is called, so `predict` starts sooner.
"""

import os
from collections.abc import Iterable
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.base.process import no_collection
from zengo.base.writing import FilePath
from zengo.corpus.document import Document
from zengo.corpus.io.files import STANDARD_STREAM, Encoding, paths_in
from zengo.spans.counts import Counts
from zengo.tasks.progress import StageCallback
from zengo.tasks.tagging.base import read_options_for
from zengo.tasks.tagging.sentence_queries import SentenceQueries, Sentences

if TYPE_CHECKING:
    from zengo.tasks.tagging.file_io.chunks import FileInput


class FileQueries(SentenceQueries):
    """The part of `Tagger` that reads files and writes what the commands write."""

    def annotate(self, texts: Any, *, client: Any = None, **reading: Any) -> list[Document]:
        """Find the spans in whole documents, at character offsets and with their probabilities.

        A document may have any length, paragraphs, wrapped lines and any line ending. It is split
        into sentences and tokens as the training data was. The other documents of the call never
        change its result.

        Parameters
        ----------
        texts : list of str or Document, dict, DataFrame, Dataset or Path
            The documents. A dict maps each id to its text. One `Path` or several name files and
            folders. Each file is a document, whose id is its path, unless it is named as JSON, CSV
            or CoNLL: each of its records is then one. A `Document` keeps its id, and any tokens and
            sentences of its own.
        client : distributed.Client, default=None
            A Dask client, whose workers then do the work.
        **reading
            The options of `zengo.read` for files and tables, such as `encoding`, or `word_column`
            for the column that holds the texts.

        Returns
        -------
        list of Document
            One for each text. Each of its `spans` has a `start`, `end`, `label`, `probability` and
            `text`, which is always `document.text[start:end]`. A plain label is a span of one
            token.

        Examples
        --------
        >>> from zengo import Tagger
        >>> tagger = Tagger().fit([["Anna", "sleeps", "."]] * 9, [["B-PER", "O", "O"]] * 9)
        >>> [document] = tagger.annotate(["Anna sleeps. Anna sleeps."])
        >>> [(span.start, span.end, span.label, span.text) for span in document.spans]
        [(0, 4, 'PER', 'Anna'), (13, 17, 'PER', 'Anna')]
        """
        from zengo.tasks.tagging.documents.inputs import documents_of
        from zengo.tasks.tagging.documents.tagging import tagged_documents

        options_from = partial(read_options_for, self, needs_labels=False)
        with no_collection():
            return list(tagged_documents(self, documents_of(texts, reading, options_from), client))

    def predict_records(
        self,
        sentences: Sentences,
        *,
        top: int | None = None,
        count: str | Iterable[str] = (),
        unlabelled: str | None = None,
        **reading: Any,
    ) -> list[dict[str, Any]]:
        """Predict, and return the objects that `zengo tag --jsonl` would write.

        They hold only what JSON can, so a web service can send them as they are.

        Parameters
        ----------
        sentences : list, DataFrame, Dataset or Path
            The sentences or raw texts, in any of the forms that `Tagger` lists. A dict is read as
            a line of a JSON Lines file is, and comes back with its own keys as well.
        top : int, default=None
            Add this many of the most probable labellings, under the key "top".
        count : str or list of str, default=()
            Add the distribution of the number of spans of each of these types, under "counts".
        unlabelled : str, default=None
            Keep the labels that the sentences have, and predict only those that are this mark
            or None.
        **reading
            The options of `zengo.read` for dicts, tables and files, such as `word_column`.

        Returns
        -------
        list of dict
            For each sentence, its "tokens", their "predicted" labels, its "entropy", and either
            its "spans" or, for plain labels, their "confidences". A raw text also has its "text"
            and the "offsets" of its tokens.

        Examples
        --------
        >>> from zengo import Tagger
        >>> tagger = Tagger().fit([["Anna", "sleeps"]] * 9, [["B-PER", "O"]] * 9)
        >>> [record] = tagger.predict_records(["Anna sleeps"])
        >>> record["predicted"]
        ['B-PER', 'O']
        >>> record["spans"]
        [{'start': 0, 'end': 1, 'label': 'PER', 'probability': 0.9..., 'offsets': [0, 4],
          'text': 'Anna'}]
        """
        from zengo.tasks.tagging.file_io.chunks import Extras
        from zengo.tasks.tagging.file_io.json_output import predict_records

        extras = Extras.of(self, top, count)
        with no_collection():
            return predict_records(self, sentences, extras, unlabelled, reading)

    def tag_files(
        self,
        paths: FilePath | Iterable[FilePath] = STANDARD_STREAM,
        output: FilePath | IO[Any] | None = None,
        *,
        documents: bool = False,
        jsonl: bool = False,
        top: int | None = None,
        count: str | Iterable[str] = (),
        unlabelled: str | None = None,
        client: Any = None,
        progress: StageCallback | None = None,
        **reading: Any,
    ) -> None:
        """Label files of any size, and write what `zengo tag` writes.

        A file of columns comes back line for line with a column of predictions, and CoNLL-U with
        its column of labels filled in. Anything else comes back as JSON Lines, whose objects
        `predict_records` describes. The output is always UTF-8.

        Parameters
        ----------
        paths : path or list of paths, default="-"
            Files and folders, or "-" for standard input.
        output : path or stream, default=None
            Where to write, with None for standard output. A path must be that of a new or empty
            file, which gets the output only once that is whole.
        documents : bool, default=False
            Read the files as `annotate` does, and write each document's "id", "text" and "spans".
            A folder of raw text implies this.
        jsonl : bool, default=False
            Write JSON Lines, whatever the input's format.
        top : int, default=None
            Add this many of the most probable labellings. This implies `jsonl`.
        count : str or list of str, default=()
            Add the distribution of the number of spans of each of these types. This implies
            `jsonl`.
        unlabelled : str, default=None
            Keep the files' labels, and predict only those that are this mark.
        client : distributed.Client, default=None
            A Dask client, whose workers then read the files by these paths.
        progress : callable, default=None
            It is called after each chunk with "tagging" and the fraction of the current file that
            has been read, or None if that is not known.
        **reading
            The options of `zengo.read`, such as `format`, `word_column` and `encoding`.
        """
        from zengo.tasks.tagging.file_io.chunks import Extras, FileInput, tagging_read_options
        from zengo.tasks.tagging.file_io.tagged_text import tagged_text, write_output

        extras = Extras.of(self, top, count)
        read_options = tagging_read_options(self, reading, unlabelled)
        files = FileInput(paths_in(paths), read_options, unlabelled, client, progress)
        asks_about_sentences = bool(extras.top or extras.counted_types) or unlabelled is not None
        if documents and asks_about_sentences:
            raise InputError("--documents gives only spans, so not --top, --count or --unlabelled")
        if documents or (not asks_about_sentences and _has_folders_of_texts(files)):
            from zengo.tasks.tagging.file_io.tagged_documents import write_tagged_documents

            write_tagged_documents(self, files, output)
        else:
            write_output(tagged_text(self, files, extras, jsonl), output, files.paths)

    def stream_file(
        self,
        path: FilePath = STANDARD_STREAM,
        output: FilePath | IO[Any] | None = None,
        *,
        encoding: Encoding | None = None,
    ) -> None:
        """Label a token on each line as the lines arrive, as `zengo tag --stream` does.

        A token's columns are separated by spaces or tabs, and a blank line ends a sequence. Each
        line is written back with a tab and its label, as soon as `stream` gives that.

        Parameters
        ----------
        path : path, default="-"
            A file or a pipe, or "-" for standard input.
        output : path or stream, default=None
            Where to write, as for `tag_files`.
        encoding : str, default=None
            The input's encoding, if it is not the one that this tagger was given.
        """
        from zengo.tasks.tagging.file_io.tagged_text import streamed_text, write_output

        [path] = paths_in(path)
        write_output(streamed_text(self, path, encoding or self.options.encoding), output, [path])

    def count_files(
        self,
        paths: FilePath | Iterable[FilePath] = STANDARD_STREAM,
        labels: str | Iterable[str] = (),
        *,
        client: Any = None,
        progress: StageCallback | None = None,
        **reading: Any,
    ) -> dict[str, Counts]:
        """Count each type of span in files of any size, as `zengo count` does.

        Parameters
        ----------
        paths : path or list of paths, default="-"
            Files and folders, or "-" for standard input.
        labels : str or list of str, default=()
            The types of span to count, or plain labels. With none, all are counted.
        client : distributed.Client, default=None
            A Dask client, whose workers then read the files by these paths.
        progress : callable, default=None
            It is told how much has been read, as for `tag_files`.
        **reading
            The options of `zengo.read`, such as `format`, `word_column` and `encoding`.

        Returns
        -------
        dict of str to Counts
            For each type, the distribution of its number of spans in all the files together.
        """
        from zengo.tasks.tagging.file_io.chunks import FileInput, count_spans, tagging_read_options

        read_options = tagging_read_options(self, reading)
        files = FileInput(paths_in(paths), read_options, client=client, progress=progress)
        return count_spans(self, files, labels)


def _has_folders_of_texts(files: "FileInput") -> bool:
    if not any(map(os.path.isdir, files.paths)):
        return False
    from zengo.corpus.loading.document_files import are_folders_of_texts

    return are_folders_of_texts(files.paths, files.read_options)
