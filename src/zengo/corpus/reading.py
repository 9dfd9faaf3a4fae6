"""Reading a whole corpus, as sentences or as documents."""

from typing import Any

from zengo.base.options import docstring_entries, with_docstring_entries
from zengo.base.process import no_collection
from zengo.corpus.document import Document
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.options import ColumnLayout, CorpusOptions
from zengo.corpus.read_options import read_options_from
from zengo.corpus.sentence import LabelSource, Sentence, plain_labels


@no_collection()
@with_docstring_entries(corpus_options=docstring_entries(CorpusOptions))
def read(
    path: Any, *, labelled: bool | None = None, whole_sequence: bool = False, **options: Any
) -> list[Sentence]:
    """Read a corpus as sentences of tokens and labels, as the commands read it.

    Spans at character offsets become IOB2 labels, on tokens that are cut to fit them. Skipped,
    rejected and unannotated items are left out, with a warning that counts them.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        Files and folders, "-" for standard input, or a table that is in memory.
    labelled : bool, default=None
        True requires labels. False reads none, and takes a column of labels for an input. None
        reads any that there are.
    whole_sequence : bool, default=False
        Whether each text has one label, and not one for each token.
    **options
        Those under Other Parameters. Whatever is given is final, and the rest is guessed.

    Other Parameters
    ----------------
    {corpus_options}

    Returns
    -------
    list of Sentence
        The sentences of all the files, in order.

    Examples
    --------
    >>> from pathlib import Path
    >>> import zengo
    >>> _ = Path("train.txt").write_text("Anna B-PER\\nsleeps O\\n")
    >>> [sentence] = zengo.read("train.txt")
    >>> sentence.tokens, sentence.labels
    (['Anna', 'sleeps'], ['B-PER', 'O'])
    """
    keywords = options | {"labelled": labelled}
    corpus = ParsedCorpus.read(path, read_options_from(keywords, whole_sequence))
    sentences = corpus.sentences()
    # Numbers of columns would be wrong as soon as a caller changed the sentences' inputs.
    if corpus.layout != ColumnLayout() and corpus.layout.width is None:
        labels = plain_labels(sentence.labels for sentence in sentences)
        source = LabelSource(corpus.layout, labels)
        for sentence in sentences:
            sentence.label_source = source
    corpus.summary.announce()
    corpus.summary.warn_of_lost_spans()
    return sentences


@no_collection()
def read_documents(path: Any, *, scheme: str = "auto", **options: Any) -> list[Document]:
    """Read a corpus as documents: texts with their spans exactly as they were annotated.

    In a file of tokens, a document is what lies between two document marks, or one sentence if
    there are no marks. Its text is the file's own, or else its tokens with spaces between.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        The corpus, as for `read`.
    scheme : str, default="auto"
        The scheme of labels on tokens. A plain label gives a span of one token.
    **options
        The options of `read`, except `whole_sequence`.

    Returns
    -------
    list of Document
        The documents of all the files, in order.

    Examples
    --------
    >>> import zengo
    >>> zengo.read_documents([{"tokens": ["to", "New", "York"], "tags": ["O", "B-LOC", "I-LOC"]}])
    [Document('to New York', [(3, 11, 'LOC')], id=None)]
    """
    corpus = ParsedCorpus.read(path, read_options_from(options))
    documents = [parsed.document() for parsed in corpus.documents(scheme)]
    corpus.summary.announce()
    return documents
