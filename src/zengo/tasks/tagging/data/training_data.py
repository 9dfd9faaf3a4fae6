"""From what `Tagger.fit` is given to tables, and to the tokeniser that new text will need."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any, Self

from zengo.base.errors import InputError
from zengo.base.parallel import Workers
from zengo.base.process import no_collection
from zengo.corpus.document import Document
from zengo.corpus.formats.knp import INPUT_FIELDS
from zengo.corpus.io.files import paths_in
from zengo.corpus.layers import LabelReading, LayerPlan
from zengo.corpus.loading.arguments import is_corpus, names_files
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.loading.remote import RemoteCorpus, RemoteTable
from zengo.corpus.loading.sharding import over_tables
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.segmenting.defaults import MAX_ITERATIONS
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.text.normal_form import are_parts_of_letters
from zengo.corpus.tokenising.segmenter_learning import with_own_segmenter
from zengo.corpus.tokenising.sentence_learning import with_learnt_sentences
from zengo.corpus.tokenising.tabulating import Purpose
from zengo.corpus.tokenising.tokeniser import PatternTokeniser, Tokeniser
from zengo.corpus.tokenising.tokeniser_learning import learn_tokeniser, tokeniser_named
from zengo.spans.scheme_detection import SchemeEvidence
from zengo.tasks.progress import Progress, ProgressCallback
from zengo.tasks.tagging.data.corpora import held_out_table, labelled_corpus
from zengo.tasks.tagging.data.inputs import unlabelled_table
from zengo.tasks.tagging.options import TaggerOptions

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer

#: A tokeniser that the user names is tried on about so many of the corpus's tokens. It earns a
#: warning if it splits more than this share of them.
_SAMPLE_TOKENS = 1000
_MOST_SPLIT_SHARE = 0.2


@dataclass(frozen=True)
class TrainingData:
    """The training sentences, and the way to read other data as they were read."""

    table: Table | RemoteTable
    #: These hold the tokeniser and the layout that the tagger will keep.
    read_options: ReadOptions
    options: TaggerOptions
    #: The layers that overlapping spans are learnt in, and how the labels are read to find those.
    plan: LayerPlan
    label_reading: LabelReading | None

    @classmethod
    @no_collection()
    def read(
        cls,
        data: Any,
        labels: Any,
        options: TaggerOptions,
        analyzer: "Analyzer | None",
        workers: Workers,
        progress: ProgressCallback,
    ) -> Self:
        """Read the training data, and learn to split text as it was split."""
        named_tokeniser = tokeniser_named(options.tokens)
        read_options = ReadOptions(
            **options.reading_keywords(),
            labelled=True,
            whole_sequence=options.labels_whole_sequences,
            tokeniser=_initial_tokeniser(named_tokeniser, analyzer),
        )
        corpus: ParsedCorpus | RemoteCorpus
        if workers.remote and names_files(data) and labels is None:
            corpus = RemoteCorpus(paths_in(data), read_options, workers)
        else:
            corpus = labelled_corpus(data, labels, read_options)

        if analyzer is not None:
            width = max(corpus.over(_input_width), default=1)
            tokeniser = learn_tokeniser(corpus.over, _analysing_tokeniser(analyzer, width))
        elif named_tokeniser is not None or corpus.was_split:
            tokeniser = read_options.tokeniser
        else:
            tokeniser = learn_tokeniser(corpus.over)
        tokeniser = with_learnt_sentences(tokeniser, corpus.over)

        table = corpus.table(tokeniser, Purpose.TRAINING)
        if not table.tokens:
            raise InputError("there is nothing to train on: the data has no tokens")
        plan = LayerPlan()
        label_reading = _label_reading(table, options) if table.has_overlaps else None
        if label_reading is not None:
            plan = LayerPlan.of(table, label_reading)
            corpus.summary.lost_spans += plan.lost_spans(table, label_reading)
        corpus.announce(table, options.scheme, options.unlabelled)  # type: ignore[arg-type]
        corpus.summary.warn_of_lost_spans()
        if named_tokeniser is not None and isinstance(table, Table):
            _warn_of_smaller_tokens(table, named_tokeniser)
        if isinstance(tokeniser, PatternTokeniser) and isinstance(table, Table):
            # A corpus of jamo or of bare accents needs its raw text left in those parts.
            tokeniser = tokeniser.with_nfc(not are_parts_of_letters(table.columns[0]))

        # The corpus has tokens of its own if it can teach a segmenter, so the table stands.
        if options.tokens == "auto" and not corpus.was_split:
            tokeniser = with_own_segmenter(tokeniser, corpus.over, workers, _reporter(progress))

        read_options = replace(
            read_options,
            inputs=table.width - tokeniser.added_columns,
            tokeniser=tokeniser,
            layout=corpus.layout,
        )
        return cls(table, read_options, options, plan, label_reading)

    def read_dev(self, dev: Any) -> Table:
        """Return the dev data, which may be given as a pair of sentences and labels."""
        data, labels = dev if _is_sentences_and_labels(dev) else (dev, None)
        return held_out_table(
            data, labels, self.read_options, self.options.scheme, self.options.unlabelled
        )

    def read_unlabelled(
        self, data: Any, known_labels: list[str], workers: Workers
    ) -> Table | RemoteTable:
        """Return text to learn from without labels. It need not be laid out as the corpus is."""
        tokeniser = self.read_options.tokeniser
        if not is_corpus(data):
            return unlabelled_table(data, tokeniser)
        read_options = ReadOptions(
            encoding=self.read_options.encoding,
            inputs=self.read_options.inputs,
            known_labels=known_labels,
            tokeniser=tokeniser,
            layout=self.read_options.layout,
        )
        corpus: ParsedCorpus | RemoteCorpus
        if workers.remote and names_files(data):
            corpus = RemoteCorpus(paths_in(data), read_options, workers)
        else:
            corpus = ParsedCorpus.read_all(data, read_options)
        table = corpus.table(tokeniser, Purpose.TAGGING)
        corpus.summary.announce()
        return table


def _reporter(progress: ProgressCallback) -> Callable[[int], None]:
    """Return what tells a user of each iteration of a segmenter's training."""
    start = Progress(
        stage=0, stages=1, description="segmenter", iteration=0, iterations=MAX_ITERATIONS
    )
    return lambda iteration: progress(start._replace(iteration=iteration))


def _label_reading(table: Table | RemoteTable, options: TaggerOptions) -> LabelReading | None:
    """Return how the table's labels spell spans, or None if they are taken as plain labels."""
    if options.labels_whole_sequences:
        return None
    by_table = over_tables(table, scheme_evidence, options.unlabelled)
    evidence = reduce(SchemeEvidence.plus, by_table)
    scheme = evidence.choose_scheme(options.scheme)
    return None if scheme is None else LabelReading(scheme, options.unlabelled)


def _is_sentences_and_labels(dev: Any) -> bool:
    """Tell a pair (sentences, labels) from a tuple of two sentences or two paths."""
    if not isinstance(dev, tuple) or len(dev) != 2:
        return False
    return not isinstance(dev[0], Sentence | Document) and not names_files(dev)


def _initial_tokeniser(named: Tokeniser | None, analyzer: "Analyzer | None") -> Tokeniser:
    """Return the tokeniser to read the corpus with, before anything has been learnt from it."""
    if analyzer is None:
        return named or Tokeniser()
    if named is not None:
        raise InputError("--tokens and --dictionary each say how to split text; give one")
    return _analysing_tokeniser(analyzer, width=1)


def _analysing_tokeniser(analyzer: "Analyzer", width: int) -> Tokeniser:
    """Return a dictionary's tokeniser for a corpus with so many input columns of its own."""
    from zengo.tasks.tagging.japanese import AnalysingTokeniser

    full_width = 1 + len(INPUT_FIELDS)
    if width not in (1, full_width):
        raise InputError(
            f"the corpus has {width} input columns, and a dictionary gives its own; give "
            "--input-columns none"
        )
    return AnalysingTokeniser(analyzer, full_width, adds_columns=width == 1)


def _input_width(chunk: ParsedChunk) -> int:
    """Return how many input columns a chunk has, the words included."""
    if chunk.table is not None:
        return chunk.table.width
    return 1 + max((len(record.item.columns) for record in chunk.records), default=0)


def _warn_of_smaller_tokens(table: Table, tokeniser: Tokeniser) -> None:
    """Warn of a tokeniser that disagrees with the corpus, whose tokens are never split again."""
    if table.labels_from_offsets:  # The tokens are the tokeniser's own.
        return
    step = table.tokens // _SAMPLE_TOKENS + 1
    sample = table.columns[0].take(slice(None, None, step)).tolist()
    split = [sentence.text for sentence in tokeniser.split(sample) if len(sentence) > 1]
    if len(split) / len(sample) > _MOST_SPLIT_SHARE:
        warnings.warn(
            f"--tokens splits raw text into smaller tokens than the corpus's, such as "
            f"{split[0]!r}, so the model will do badly on raw text",
            stacklevel=2,
        )
