"""Texts, documents, files and tables, each as documents to annotate."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import checked_list
from zengo.corpus.document import Document
from zengo.corpus.loading.arguments import is_corpus
from zengo.corpus.read_options import ReadOptions


def documents_of(
    texts: Any, reading: dict[str, Any], options_from: Callable[[dict[str, Any]], ReadOptions]
) -> Iterable[Document]:
    """Return what `annotate` was given as documents. Files are read only as they are needed."""
    if reading:
        options_from(reading)  # It refuses an unknown keyword, even if there is no file to read.
    if isinstance(texts, Mapping) and texts and all(type(each) is str for each in texts.values()):
        if "text" in texts:
            raise InputError("pass a list of records; for one, pass [record]")
        return [Document(text, id=key) for key, text in texts.items()]
    if isinstance(texts, str | Document):
        raise InputError("pass a list of texts; for one, pass [text], or for a file a pathlib.Path")
    if not is_corpus(texts):
        texts = checked_list("texts", texts)  # It may be a generator of paths, as `glob` gives.
    if not is_corpus(texts):
        return [_as_document(item, number) for number, item in enumerate(texts)]
    # Texts in memory are answered sooner without the readers of files.
    from zengo.corpus.loading.document_files import documents_in

    return documents_in(texts, options_from(reading))


def _as_document(item: Any, number: int) -> Document:
    if isinstance(item, str):
        return Document(item)
    if isinstance(item, Document):
        return item
    if isinstance(item, os.PathLike):
        raise InputError(f"text {number} is a path among texts; pass the files on their own")
    raise InputError(f"text {number} must be a string or a Document, not a {type(item).__name__}")
