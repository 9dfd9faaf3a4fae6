"""Running a tagger over files a chunk at a time, on threads or on a cluster.

A file of any size then takes little memory, and a pipe is answered as its lines arrive.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from zengo.base.arrays import Array
from zengo.base.checks import checked_count, listed_names
from zengo.base.parallel import Pause, Workers
from zengo.base.writing import FilePath
from zengo.corpus.io.files import paths_in
from zengo.corpus.loading.arguments import names_files
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.pipes import open_live
from zengo.corpus.loading.sharding import shards_of
from zengo.corpus.loading.summary import ReadSummary
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.table import Table
from zengo.corpus.tokenising.tabulating import Purpose, TabulatedChunk
from zengo.engine import Histograms
from zengo.spans.counts import Counts, total_count
from zengo.tasks.progress import StageCallback
from zengo.tasks.tagging.base import (
    TaggerBase,
    prediction_workers,
    predictor_of,
    read_options_for,
    require_fixable_labels,
    tabulate_for,
)
from zengo.tasks.tagging.data.annotations import annotation_of
from zengo.tasks.tagging.predictions import Predictions

T = TypeVar("T")

#: Once glibc's allocator has freed a block of up to 32 MB, it keeps any smaller ones for reuse.
_LARGEST_REUSED_BYTES = 31 << 20


class TaggedChunk(NamedTuple):
    """A chunk of a file as it was read, as a table of tokens, and as a tagger sees it."""

    parsed: ParsedChunk
    tabulated: TabulatedChunk
    predictions: Predictions


@dataclass(frozen=True)
class ChunkAnswer(Generic[T]):
    """What a query made of a chunk, and what the summary of its file needs to know of it."""

    value: T
    opens_file: bool
    sentence_bounds: Array
    left_out: Counter[str]


@dataclass(frozen=True)
class FileInput:
    """Files to tag, and how to go through them."""

    paths: list[FilePath]
    read_options: ReadOptions
    #: If there is one, the files' labels are fixed, except those that are this mark.
    unlabelled: str | None = None
    client: Any = None
    progress: StageCallback | None = None


class Extras(NamedTuple):
    """What a user wants in each JSON record, besides the labels and their probabilities."""

    top: int | None
    counted_types: list[str]
    #: If the labels are joint, the names under which their columns are given.
    label_columns: list[str]

    @classmethod
    def of(cls, tagger: TaggerBase, top: int | None, count: str | Iterable[str]) -> "Extras":
        """Check a user's arguments, before any file is read."""
        counted_types = listed_names(count)
        for label in counted_types:
            predictor_of(tagger).label_encoder.span_labels.type_id(label)  # It refuses a wrong one.
        top = None if top is None else checked_count("top", top)
        return cls(top, counted_types, [] if tagger.whole_sequence else tagger.label_columns)


class _UnreadChunk(NamedTuple):
    opens_file: bool
    read: Callable[[], ParsedChunk]


def tagging_read_options(
    tagger: TaggerBase, reading: Mapping[str, Any], unlabelled: str | None = None
) -> ReadOptions:
    """Return how to read data to tag. With a mark for `unlabelled`, it must have labels to fix."""
    if unlabelled is not None:
        require_fixable_labels(tagger)
    return read_options_for(tagger, reading, needs_labels=unlabelled is not None)


def tag_chunk(tagger: TaggerBase, chunk: ParsedChunk, unlabelled: str | None) -> TaggedChunk:
    """Score a chunk's tokens. With a mark for `unlabelled`, all its other labels are fixed."""
    if unlabelled is None:
        tabulated = tabulate_for(tagger, chunk, Purpose.TAGGING)
        fixed = None
    else:
        tabulated = tabulate_for(tagger, chunk, Purpose.SCORING)
        fixed = annotation_of(tabulated.table, unlabelled)
    return TaggedChunk(chunk, tabulated, predictor_of(tagger).predict(tabulated.table, fixed))


def query_chunks(
    tagger: TaggerBase, files: FileInput, query: Callable[[TaggedChunk], T]
) -> Iterator[ChunkAnswer[T]]:
    """Yield a query's answer for each chunk of some files in turn, and then log what was read."""
    _reuse_freed_memory()
    with prediction_workers(tagger, files.client) as workers:
        chunks: Iterable[_UnreadChunk | Pause]
        if workers.remote:
            chunks, summary = _remote_chunks(files, workers)
        else:
            summary = ReadSummary(corpus_name(files.paths))
            chunks = _local_chunks(files, summary)
        for answer in workers.map_shards(_query_chunk, chunks, tagger, files.unlabelled, query):
            summary.add_bounds(answer.sentence_bounds)
            summary.left_out += answer.left_out
            yield answer
    kind_of_labels = f"{tagger.scheme} spans" if tagger.scheme else "plain labels"
    summary.labels = f"tagged with {kind_of_labels}"
    summary.announce()


def count_spans(
    tagger: TaggerBase, files: FileInput, labels: str | Iterable[str]
) -> dict[str, Counts]:
    """Return the distribution of the number of spans of these types, or of every type if none."""
    span_labels = predictor_of(tagger).label_encoder.span_labels
    wanted = listed_names(labels) or sorted(span_labels.types)
    types = [span_labels.types[span_labels.type_id(label)] for label in wanted]
    answers = query_chunks(tagger, files, partial(_count_in_chunk, types=types))
    by_chunk = [answer.value for answer in answers]
    return {label: total_count([totals[label] for totals in by_chunk]) for label in types}


def shards_to_tag(tagger: TaggerBase, corpus: Any, workers: Workers) -> list[Any]:
    """Return every sentence of some files or a data frame, labelled or not, in batches."""
    options = tagging_read_options(tagger, reading={})
    if workers.remote and names_files(corpus):
        chunks, _ = _remote_chunks(FileInput(paths_in(corpus), options), workers)
        return [partial(_read_table, tagger, chunk.read) for chunk in chunks]

    from zengo.corpus.loading.parsed_corpus import ParsedCorpus

    shards: list[Any] = []
    for chunk in ParsedCorpus.read_all(corpus, options).chunks:
        table = tabulate_for(tagger, chunk, Purpose.TAGGING).table
        shards += shards_of(table, predictor_of(tagger).batch_ranges(table), workers)
    return shards


def _count_in_chunk(chunk: TaggedChunk, types: list[str]) -> dict[str, Histograms]:
    return {label: chunk.predictions.histograms(label).total() for label in types}


def _read_table(tagger: TaggerBase, read: Callable[[], ParsedChunk]) -> Table:
    return tabulate_for(tagger, read(), Purpose.TAGGING).table


def _local_chunks(files: FileInput, summary: ReadSummary) -> Iterator[_UnreadChunk | Pause]:
    """Yield the chunks of files as they arrive, and a pause whenever a pipe has no more ready."""
    for file in open_each(files.paths, files.read_options, summary, open_live):
        for arrival in file.arrivals():
            if isinstance(arrival, Pause):
                yield arrival
                continue
            yield _UnreadChunk(arrival.opens_file, partial(file.reader.parse, arrival))
            if files.progress is not None:
                files.progress("tagging", file.source.fraction_read())


def _remote_chunks(files: FileInput, workers: Workers) -> tuple[list[_UnreadChunk], ReadSummary]:
    """Return chunks that a cluster's workers will read for themselves, and the files' summary."""
    from zengo.corpus.loading.remote import remote_corpus_chunks

    chunks, summary = remote_corpus_chunks(files.paths, files.read_options, workers)
    return [_UnreadChunk(chunk.opens_file, chunk.parse) for chunk in chunks], summary


def _query_chunk(
    unread: _UnreadChunk,
    tagger: TaggerBase,
    unlabelled: str | None,
    query: Callable[[TaggedChunk], T],
) -> ChunkAnswer[T]:
    tagged = tag_chunk(tagger, unread.read(), unlabelled)
    return ChunkAnswer(
        value=query(tagged),
        opens_file=unread.opens_file,
        sentence_bounds=tagged.tabulated.table.bounds,
        left_out=tagged.parsed.left_out,
    )


def _reuse_freed_memory() -> None:
    """Have each chunk's arrays take the last one's memory, and not new pages from the system.

    This allocation is never touched, so it costs nothing.
    """
    bytes(_LARGEST_REUSED_BYTES)
