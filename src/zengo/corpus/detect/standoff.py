"""Whether some files are brat's, which has a text and its annotations in a file each."""

import os
from collections.abc import Sequence

from zengo.base.writing import FilePath


def are_brat_files(files: Sequence[FilePath]) -> bool:
    """Tell whether these are just what a folder of brat's holds, as a shell's * would name them."""
    names = [os.fspath(file) for file in files]
    has_annotations = any(name.endswith(".ann") for name in names)
    return has_annotations and all(name.endswith((".ann", ".txt", ".conf")) for name in names)


def brat_documents(files: Sequence[FilePath]) -> list[FilePath] | None:
    """Return one file for each document if any of these has brat's annotations, and else None."""
    names = [os.fspath(file) for file in files]
    annotated_stems = {name.removesuffix(".ann") for name in names if name.endswith(".ann")}
    if not annotated_stems:
        return None
    documents = []
    for file in files:
        stem, suffix = os.path.splitext(file)
        is_unannotated_text = suffix == ".txt" and stem not in annotated_stems
        if suffix == ".ann" or is_unannotated_text:
            documents.append(file)
    return documents
