"""From what `Tagger.fit` is given to tables, and to the tokeniser that new text will need."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from zengo.base.errors import InputError
from zengo.base.garbage import no_collection
from zengo.base.shards import Workers
from zengo.corpus.arguments import is_corpus, names_files
from zengo.corpus.document import Document
from zengo.corpus.files import paths_in
from zengo.corpus.formats.knp import INPUT_FIELDS
from zengo.corpus.options import ALL_COLUMNS, ReadOptions
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.reading import Corpus
from zengo.corpus.remote import RemoteCorpus, RemoteTable
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tabulating import Purpose
from zengo.corpus.tokeniser import Tokeniser
from zengo.corpus.tokeniser_learning import learn_tokeniser, tokeniser_named
from zengo.tasks.tagging.corpora import labelled_corpus, scoring_table
from zengo.tasks.tagging.inputs import plain_table
from zengo.tasks.tagging.options import LabelOptions

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


@dataclass(frozen=True)
class TrainingData:
    table: Table | RemoteTable
    #: How to read any other file for the model: these have its tokeniser and its layout.
    reading: ReadOptions
    options: LabelOptions

    @classmethod
    @no_collection()
    def of(
        cls,
        given: Any,
        labels: Any,
        options: LabelOptions,
        analyzer: "Analyzer | None",
        workers: Workers,
    ) -> Self:
        named = tokeniser_named(options.tokens)
        if named is not None and analyzer is not None:
            raise InputError("--tokens and --dictionary each say how to split text; give one")
        fixed = named or (None if analyzer is None else _analysing(analyzer, 1))
        reading = _reading_options(options, fixed or Tokeniser())
        corpus: Any
        if workers.remote and names_files(given) and labels is None:
            corpus = RemoteCorpus(paths_in(given), reading, workers)
        else:
            corpus = labelled_corpus(given, labels, reading)

        if named is not None or (corpus.was_split and analyzer is None):
            tokeniser = reading.tokeniser
        elif analyzer is not None:
            tokeniser = learn_tokeniser(
                corpus.over, _analysing(analyzer, max(corpus.over(_width), default=1))
            )
        else:
            tokeniser = learn_tokeniser(corpus.over)
        table = corpus.table(tokeniser, Purpose.TRAINING)
        if not table.tokens:
            raise InputError("there is nothing to train on: the data has no tokens")
        corpus.announce(table, options.scheme, options.unlabelled)
        corpus.summary.warn_of_losses()
        if named is not None and isinstance(table, Table) and table.extra_spans is None:
            _warn_of_other_tokens(table, named)
        inputs = table.width - tokeniser.added_columns
        return cls(
            table,
            replace(reading, inputs=inputs, tokeniser=tokeniser, layout=corpus.layout),
            options,
        )

    def held_out(self, dev: Any) -> Table:
        """Return the dev data, which may be a pair of sentences and labels."""
        is_pair = (
            isinstance(dev, tuple) and len(dev) == 2 and not isinstance(dev[0], Sentence | Document)
        )
        given, labels = dev if is_pair and not names_files(dev) else (dev, None)
        return scoring_table(
            given, labels, self.reading, self.options.scheme, self.options.unlabelled
        )

    def unlabelled(
        self, given: Any, known_labels: list[str], workers: Workers
    ) -> Table | RemoteTable:
        """Return text to learn from without labels. It need not be laid out as the corpus is."""
        own = self.reading
        if not is_corpus(given):
            return plain_table(given, own.tokeniser)
        reading = ReadOptions(
            encoding=own.encoding,
            inputs=own.inputs,
            known_labels=known_labels,
            tokeniser=own.tokeniser,
            layout=own.layout,
        )
        corpus: Any
        if workers.remote and names_files(given):
            corpus = RemoteCorpus(paths_in(given), reading, workers)
        else:
            corpus = Corpus.read_all(given, reading)
        table: Table | RemoteTable = corpus.table(own.tokeniser, Purpose.TAGGING)
        corpus.summary.announce()
        return table


def _reading_options(options: LabelOptions, tokeniser: Tokeniser) -> ReadOptions:
    given = options.corpus_options()
    # A template counts columns as CRF++ does, so none may be left out.
    if getattr(options, "template", None) and options.input_columns is None:
        given["input_columns"] = ALL_COLUMNS
    whole = getattr(options, "whole_sequence", False)
    return ReadOptions(**given, labelled=True, whole_sequence=whole, tokeniser=tokeniser)


def _warn_of_other_tokens(table: Table, tokeniser: Tokeniser) -> None:
    """A corpus's own tokens are never split again, so `tokens` has to agree with them."""
    sample = table.columns[0].take(slice(None, None, table.tokens // 1000 + 1)).tolist()
    split = [x.text for x in tokeniser.split(sample) if len(x) > 1]
    if 5 * len(split) > len(sample):
        warnings.warn(
            f"--tokens splits raw text into smaller tokens than the corpus's, such as "
            f"{split[0]!r}, so the model will do badly on raw text",
            stacklevel=2,
        )


def _analysing(analyzer: "Analyzer", width: int) -> Tokeniser:
    """Return a tokeniser for a corpus with so many input columns of its own."""
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    full = 1 + len(INPUT_FIELDS)
    if width not in (1, full):
        raise InputError(
            f"the corpus has {width} input columns, and a dictionary gives its own; give "
            "--input-columns none"
        )
    return AnalysingTokeniser(analyzer, full, adds_columns=width == 1)


def _width(block: ParsedChunk) -> int:
    if block.table is not None:
        return block.table.width
    return 1 + max((len(record.item.columns) for record in block.records), default=0)
