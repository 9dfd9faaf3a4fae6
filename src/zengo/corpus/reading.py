"""Reading a whole corpus, as sentences or as documents."""

from collections.abc import Iterable
from typing import Any

from zengo.base.errors import InputError
from zengo.base.garbage import no_collection
from zengo.corpus.document import Document
from zengo.corpus.io.files import Encoding
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.options import ColumnLayout
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import LabelSource, Sentence, plain_labels


@no_collection()
def read(
    path: Any,
    *,
    format: str = "auto",
    column: str | int | None = None,
    word_column: str | int | None = None,
    input_columns: str | Iterable[str | int] | None = None,
    label_names: str | Iterable[str] | None = None,
    tokens: str = "auto",
    offsets: str = "auto",
    labelled: bool | None = None,
    whole_sequence: bool = False,
    encoding: Encoding = "utf-8",
) -> list[Sentence]:
    """Read a corpus as sentences of tokens and labels, as the commands read it.

    Spans at character offsets become IOB2 labels, on tokens that are cut to fit them. Skipped,
    rejected and unannotated items are left out, with a warning that counts them.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        Files and folders, "-" for standard input, or a table that is in memory.
    format : str, default "auto"
        The name of a format, if it is not to be recognised from the file.
    column, word_column : int or str, optional
        Where the labels and the words are: a number from 1, or the name of a column or a key.
    input_columns : list, "all" or "none", optional
        The columns that are extra inputs, in a file with a token on each line.
    label_names : list of str, optional
        The names of labels that are written as the numbers 0, 1, 2 and so on.
    tokens : str, default "auto"
        How to split texts: "characters", a regular expression for a token, or a tagger's file.
    offsets : {"auto", "characters", "utf-16"}, default "auto"
        What the offsets of spans count.
    labelled : bool, optional
        True requires labels. False reads none, and takes a column of labels for an input.
    whole_sequence : bool, default False
        Whether each text has one label, and not one for each token.
    encoding : str or mapping, default "utf-8"
        The files' encoding, or a mapping from files to theirs with "*" for all others.

    Returns
    -------
    list of Sentence
    """
    named = format, column, word_column, input_columns, label_names, tokens, encoding, offsets
    corpus = ParsedCorpus.read(path, ReadOptions(*named, labelled, whole_sequence=whole_sequence))
    sentences = corpus.sentences()
    # Numbers of columns would be wrong as soon as a caller changed the sentences' inputs.
    if corpus.layout != ColumnLayout() and corpus.layout.width is None:
        source = LabelSource(corpus.layout, plain_labels(x.labels for x in sentences))
        for sentence in sentences:
            sentence.label_source = source
    corpus.summary.announce()
    corpus.summary.warn_of_losses()
    return sentences


@no_collection()
def read_documents(path: Any, *, scheme: str = "auto", **options: Any) -> list[Document]:
    """Read a corpus as documents: texts with their spans exactly as they were annotated.

    In a file of tokens, a document is what lies between two document marks, or one sentence if
    there are no marks. Its text is the file's own, or else its tokens with spaces between.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        As for `read`.
    scheme : str, default "auto"
        The scheme of labels on tokens. A plain label gives a span of one token.
    **options
        Those of `read`, except `whole_sequence`.

    Returns
    -------
    list of Document
    """
    corpus = ParsedCorpus.read(path, reading_options(options))
    documents = [passage.document() for passage in corpus.passages(scheme)]
    corpus.summary.announce()
    return documents


def reading_options(options: dict[str, Any]) -> ReadOptions:
    """Return the keywords of `read` as options, for a function that passes them on."""
    known = {*ReadOptions().corpus_options(), "labelled"}
    if unknown := sorted(options.keys() - known):
        raise InputError(f"there is no option {unknown[0]}; there are {', '.join(sorted(known))}")
    return ReadOptions(**options)


Corpus = ParsedCorpus  # SHIM
