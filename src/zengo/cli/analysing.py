"""`zengo analyze`, and the dictionaries of `train` and `eval`."""

import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.folders import check_folder
from zengo.base.shards import Workers
from zengo.base.strings import Strings, as_bytes
from zengo.cli.progress import progress_bar, say
from zengo.corpus.source import Chunk, Source
from zengo.morph.analyzer import Analyzer
from zengo.morph.formats import Batch, Writer

_BYTES_PER_CHUNK = 1 << 19


def analyze_file(
    analyzer: Analyzer,
    path: str,
    encoding: str,
    format: str | None,
    nbest: int | None,
    probabilities: bool,
) -> None:
    writer = Writer(analyzer.searcher, analyzer.fields, format, probabilities)

    def render(chunk: Chunk) -> list[Array]:
        data = as_bytes(chunk.data)
        ends = np.flatnonzero(data == ord("\n"))
        lines = Strings(data, np.append(0, ends[:-1] + 1), ends)
        if nbest or writer.needs_probabilities:
            return [writer.write(_from_lattice(analyzer, line, nbest)) for line in lines.tolist()]
        if analyzer.normalize:
            texts = lines.tolist()
            return [writer.write(Batch(analyzer.prepared(texts)(), originals=texts))]
        return [writer.write(Batch(analyzer.searcher.find(lines)))]

    # Workers write for themselves, in turn, so no answer waits for more input to come.
    def answer(job: tuple[Chunk, threading.Event, threading.Event]) -> None:
        chunk, turn, done = job
        try:
            parts = render(chunk)
            turn.wait()
            sys.stdout.buffer.writelines(part.data for part in parts)
            sys.stdout.buffer.flush()
        finally:
            done.set()

    def jobs(source: Source) -> Iterator[tuple[Chunk, threading.Event, threading.Event]]:
        done = threading.Event()
        done.set()
        for chunk in source.chunks():
            turn, done = done, threading.Event()
            yield chunk, turn, done

    with (
        Source(path, encoding, live=_BYTES_PER_CHUNK) as source,
        Workers(analyzer.n_jobs) as workers,
    ):
        workers.map(answer, jobs(source))


def _from_lattice(analyzer: Analyzer, text: str, nbest: int | None) -> Batch:
    lattice = analyzer.lattice(text)
    paths, chances = lattice.top_arcs(nbest or 1)
    found, arcs = lattice.along(paths), np.concatenate(paths)
    return Batch(
        found, lattice.probabilities()[arcs], [text] * len(paths), chances if nbest else None
    )


def train_dictionary(
    analyzer: Analyzer,
    corpus: str,
    dev: str | None,
    output: str,
    encoding: str,
    options: dict[str, Any],
) -> None:
    started = time.perf_counter()
    check_folder(output)
    with progress_bar("reading") as update:
        trained = analyzer.train(corpus, dev=dev, encoding=encoding, progress=update, **options)
    trained.save(output)
    summary = trained.summary
    if "dev_score" in summary:
        say(f"chose c2={summary['c2']:g}: dev F1 {100 * summary['dev_score']:.2f}")
    say(
        f"wrote {output}: {summary['new_words']:,} new entries, learnt from "
        f"{summary['words']:,} words in {time.perf_counter() - started:.1f} s"
    )
