"""`zengo tag` and `zengo count`."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.shards import Pause
from zengo.cli.progress import progress_bar
from zengo.corpus.files import Encoding
from zengo.corpus.live_opening import opened_live
from zengo.corpus.live_source import LiveSource
from zengo.corpus.opening import corpus_name, open_each
from zengo.corpus.options import ReadOptions
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.projection import Projection
from zengo.corpus.summary import Summary
from zengo.corpus.tabulating import Purpose, Tabulated
from zengo.spans.counts import Counts
from zengo.tasks.tagging.dictionaries import relocated
from zengo.tasks.tagging.labeller import Analysis, annotation_of
from zengo.tasks.tagging.tagger import Tagger

T = TypeVar("T")
Answerer = Callable[[ParsedChunk, Tabulated, Analysis], T]
#: Whether a block opens its file, and the function that reads it.
Job = tuple[bool, Callable[[], ParsedChunk]]


@dataclass(frozen=True)
class Input:
    paths: list[str]
    options: ReadOptions
    #: If given, the file's labels are fixed, except those that are this mark.
    unlabelled: str | None = None
    client: Any = None


def ready_tagger(
    model: Any,
    path: str,
    jobs: int | None,
    device: str,
    dictionary: str | None,
    user: list[str] | None,
    encoding: Encoding,
) -> Tagger:
    if not isinstance(model, Tagger):
        cause = "reads Python features or arrays, not files; use zengo.load"
        if hasattr(model, "generate"):
            cause = "is no tagger; use zengo generate"
        elif hasattr(model, "analyze"):
            cause = "is a dictionary; use zengo analyze -d"
        raise InputError(f"{path}: this model {cause}")
    model.n_jobs = jobs
    model.to(device)
    if dictionary is None and not user:
        return model
    return model.with_analyzer(relocated(model.tokeniser, dictionary, user or [], encoding))


def tag_files(
    tagger: Tagger, given: Input, jsonl: bool, top: int | None, counted: list[str]
) -> None:
    names, coding = tagger.labels, tagger.labeller.coding
    for label in counted:
        coding.spans.kind(label)

    def tag(block: ParsedChunk, part: Tabulated, analysis: Analysis) -> tuple[bool, bytes]:
        """Return whether the output is in the input's own format, and the output."""
        if block.relabel is not None and not (jsonl or top or counted):
            return True, block.relabel(names, analysis.label_ids())
        from zengo.tasks.tagging.records import (  # Columns start sooner without.
            Wanted,
            prediction_lines,
        )

        wanted = Wanted(bool(coding.scheme), tagger.whole_sequence, top, counted)
        records = block.all_records()
        projections = part.projections or [Projection([x.item], [0]) for x in records]  # type: ignore[list-item]
        return False, prediction_lines(records, projections, analysis, wanted)

    kinds, ending = set(), b"\n\n"
    for opens_file, (has_rows, output) in _each_block(tagger, given, tag):
        kinds.add(has_rows)
        if len(kinds) > 1:
            raise InputError("these files would come back in different formats; give --jsonl")
        if has_rows and opens_file and ending != b"\n\n":  # Or two files would share a sentence.
            sys.stdout.buffer.write(b"\n")
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
        ending = output[-2:]


def tag_stream(tagger: Tagger, path: str, encoding: Encoding) -> None:
    """A token a line, with its columns apart by spaces or tabs; a blank line ends a sequence."""
    with LiveSource(path, encoding) as source:
        for filled, group in groupby(source.lines(), lambda pair: bool(pair[1].strip())):
            if not filled:
                for _ in group:
                    print(flush=True)
                continue
            waiting, columns = deque[str](), tagger.labeller.columns
            for label in tagger.stream(_streamed_tokens(group, columns, waiting)):
                print(waiting.popleft(), label, sep="\t", flush=True)


def _streamed_tokens(
    lines: Iterable[tuple[int, str]], columns: int, waiting: deque[str]
) -> Iterator[list[str]]:
    for number, line in lines:
        waiting.append(line.strip())
        fields = waiting[-1].split("\t" if "\t" in waiting[-1] else None)
        if len(fields) != columns:
            raise InputError(
                f"line {number}: {len(fields)} field(s), but the model reads {columns}"
            )
        yield fields


def count_files(tagger: Tagger, given: Input, labels: list[str]) -> dict[str, Counts]:
    spans = tagger.labeller.coding.spans
    labels = [spans.types[spans.kind(label)] for label in labels or sorted(spans.types)]

    def count(block: ParsedChunk, part: Tabulated, analysis: Analysis) -> list[Counts]:
        return [Counts.total(analysis.counts(label)) for label in labels]

    parts = [counts for _, counts in _each_block(tagger, given, count)]
    return {label: Counts.total(part[n] for part in parts) for n, label in enumerate(labels)}


def _each_block(tagger: Tagger, given: Input, function: Answerer[T]) -> Iterator[tuple[bool, T]]:
    """Yield, for each block, whether it opens its file and what the function makes of it."""
    if given.unlabelled is not None and tagger.whole_sequence:
        raise InputError("this tagger labels whole sequences, so no label can be fixed")
    summary = Summary(corpus_name(given.paths))
    _reuse_freed_memory()
    with tagger.workers(given.client) as workers, progress_bar("tagging", quiet=True) as update:

        def local_jobs() -> Iterator[Job | Pause]:
            for file in open_each(given.paths, given.options, summary, opened_live):
                for arrival in file.arrivals():
                    if isinstance(arrival, Pause):
                        yield arrival
                    else:
                        yield arrival.opens_file, partial(file.reader.parse, arrival)
                        update("tagging", file.source.fraction_read())

        jobs: Iterable[Job | Pause] = local_jobs()
        if workers.remote:
            from zengo.corpus.remote import corpus_pieces

            pieces, summary = corpus_pieces(given.paths, given.options, workers)
            jobs = [(x.mark is None or x.mark.chunk.opens_file, x.block) for x in pieces]
        for opens_file, bounds, left_out, result in workers.over(
            _answered, jobs, tagger, given.unlabelled, function
        ):
            summary.add_bounds(bounds)
            summary.left_out += left_out
            yield opens_file, result
    scheme = tagger.labeller.coding.scheme
    summary.labels = f"tagged with {f'{scheme} spans' if scheme else 'plain labels'}"
    summary.announce()


def _reuse_freed_memory() -> None:
    """Have each block's arrays take the last one's memory, and not new pages from the system.

    Once glibc's allocator has freed a large allocation, it keeps any smaller ones for reuse. Its
    limit for that is 32 MB. This one is never touched, so it costs nothing.
    """
    bytes(31 << 20)


def _answered(
    opens_file: bool,
    read: Callable[[], ParsedChunk],
    tagger: Tagger,
    unlabelled: str | None,
    function: Answerer[T],
) -> tuple[bool, Array, Counter[str], T]:
    block = read()
    part = tagger.tabulated(block, Purpose.TAGGING if unlabelled is None else Purpose.SCORING)
    fixed = None if unlabelled is None else annotation_of(part.table, unlabelled)
    result = function(block, part, tagger.labeller.analyse(part.table, fixed))
    return opens_file, part.table.bounds, block.left_out, result
