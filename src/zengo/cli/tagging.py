"""`zengo tag`."""

import sys

import zengo
from zengo.base.arrays import pieces
from zengo.base.errors import InputError
from zengo.base.shards import Workers
from zengo.cli.progress import progress_bar
from zengo.corpus.block import Request
from zengo.corpus.reading import choose_format
from zengo.corpus.records import json_lines
from zengo.corpus.source import Chunk, Source
from zengo.tasks.tagger import Tagger


def load_tagger(path: str, jobs: int | None) -> Tagger:
    tagger = zengo.load(path)
    if not isinstance(tagger, Tagger):
        raise InputError(f"{path}: this model reads Python features, not files; use zengo.load")
    tagger.n_jobs = jobs
    return tagger


def tag_file(tagger: Tagger, path: str, request: Request, encoding: str, jsonl: bool) -> None:
    names = tagger.labels
    with (
        Source(path, encoding) as source,
        Workers(tagger.n_jobs) as workers,
        progress_bar("tagging", quiet=True) as update,
    ):
        reader = choose_format(source, request)

        def tag(chunk: Chunk) -> bytes:
            block = reader.parse(chunk)
            ids = tagger.labeller.label(block.table)
            if block.relabel is not None and not jsonl:
                return block.relabel(names, ids)
            predicted = pieces([names[i] for i in ids.tolist()], block.table.bounds)
            return json_lines(block, [{"predicted": labels} for labels in predicted])

        for output in workers.stream(tag, source.chunks(reader.ends_sentence)):
            sys.stdout.buffer.write(output)
            update("tagging", source.fraction_read())
        sys.stdout.buffer.flush()
