"""`zengo analyze`, and the dictionaries of `train` and `eval`."""

import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.shards import Pause, workers_for
from zengo.base.strings import Strings, as_bytes
from zengo.cli.progress import progress_bar, say
from zengo.corpus.files import Encoding
from zengo.corpus.live_source import LiveSource
from zengo.corpus.outputs import check_standard_output
from zengo.corpus.source import Chunk
from zengo.morph.analyzer import Analyzer
from zengo.morph.formats import Batch, Writer

if TYPE_CHECKING:
    from zengo.cli.data import Data
    from zengo.corpus.remote import Piece

_CHUNK_CHARACTERS = 160_000  # It is about half a megabyte of Japanese.


def analyze_file(
    analyzer: Analyzer,
    path: str,
    encoding: Encoding,
    format: str | None,
    nbest: int | None,
    probabilities: bool,
    client: Any,
) -> None:
    check_standard_output([path])
    writer = Writer(analyzer.searcher, analyzer.fields, format, probabilities)
    with workers_for(client, analyzer.n_jobs) as workers, ExitStack() as stack:
        shards: Iterable[Chunk | Pause | Piece]
        if workers.remote:
            from zengo.corpus.remote import line_pieces

            shards = line_pieces([path], encoding, workers)
        else:
            shards = stack.enter_context(LiveSource(path, encoding, _CHUNK_CHARACTERS)).arrivals()
        for parts in workers.over(_rendered, shards, analyzer, writer, nbest):
            sys.stdout.buffer.writelines(part.data for part in parts)
            sys.stdout.buffer.flush()


def _rendered(
    given: "Chunk | Piece", analyzer: Analyzer, writer: Writer, nbest: int | None
) -> list[Array]:
    data = as_bytes((given if isinstance(given, Chunk) else given.chunk()).data)
    ends = np.flatnonzero(data == ord("\n"))
    lines = Strings(data, np.append(0, ends[:-1] + 1), ends)
    if nbest or writer.needs_probabilities:
        return [writer.write(analyzer.lattice(line).batch(nbest)) for line in lines.tolist()]
    if analyzer.normalize:
        texts = lines.tolist()
        return [writer.write(Batch(analyzer.prepared(texts)(), originals=texts))]
    return [writer.write(Batch(analyzer.searcher.find(lines)))]


def train_dictionary(
    analyzer: Analyzer,
    corpus: "Data",
    dev: "Data | None",
    output: str,
    options: dict[str, Any],
) -> None:
    started = time.perf_counter()
    with progress_bar("reading") as update:
        trained = analyzer.train(
            corpus.names,
            dev=dev.names if dev else None,
            encoding=corpus.encoding,
            progress=update,
            **options,
        )
    trained.save(output)
    summary = trained.summary
    if "dev_score" in summary:
        say(f"chose c2={summary['c2']:g}: dev F1 {100 * summary['dev_score']:.2f}")
    say(
        f"wrote {output}: {summary['new_words']:,} new entries, learnt from "
        f"{summary['words']:,} words in {time.perf_counter() - started:.1f} s"
    )
