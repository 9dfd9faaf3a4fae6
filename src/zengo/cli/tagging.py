"""`zengo tag` and `zengo count`."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import zengo
from zengo.base.errors import InputError
from zengo.cli.progress import progress_bar
from zengo.corpus.block import Block, Request
from zengo.corpus.reading import choose_format
from zengo.corpus.records import json_lines
from zengo.corpus.remote import pieces_of
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Source
from zengo.spans.counts import Counts
from zengo.spans.scheme import Span
from zengo.tasks.labeller import Analysis, annotation_of
from zengo.tasks.tagger import Tagger

T = TypeVar("T")


@dataclass(frozen=True)
class Input:
    path: str
    request: Request
    encoding: str
    #: If given, the file's labels are fixed, except those that are this mark.
    unlabelled: str | None = None
    client: Any = None


def ready_tagger(
    model: Any, path: str, jobs: int | None, device: str, dictionary: str | None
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
    return (
        model if dictionary is None else model.with_analyzer(zengo.Analyzer(dictionary, n_jobs=1))
    )


def tag_file(
    tagger: Tagger, given: Input, jsonl: bool, top: int | None, counted: list[str]
) -> None:
    names, coding = tagger.labels, tagger.labeller.coding
    whole = tagger.whole_sequence
    for label in counted:
        coding.spans.kind(label)

    def tag(block: Block, analysis: Analysis) -> bytes:
        if block.relabel is not None and not (jsonl or top or counted):
            return block.relabel(names, analysis.label_ids())
        sentences = block.sentences()
        fields: dict[str, list[Any]] = {"predicted": analysis.labels()}
        if coding.scheme:
            pairs = zip(sentences, analysis.spans(), strict=True)
            fields["spans"] = [[_span_object(span, s) for span in spans] for s, spans in pairs]
        else:
            fields["confidence" if whole else "confidences"] = analysis.confidences()
        fields["entropy"] = analysis.entropies()
        if top:
            fields["top"] = [
                [{"labels": y, "probability": p} for y, p in best] for best in analysis.top(top)
            ]
        if counted:
            tables = zip(*(analysis.counts(label) for label in counted), strict=True)
            fields["counts"] = [
                {k: c.probabilities.tolist() for k, c in zip(counted, row, strict=True)}
                for row in tables
            ]
        _answer_queries(block, analysis)
        return json_lines(block, sentences, fields)

    for output in _each_block(tagger, given, tag):
        sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def tag_stream(tagger: Tagger, path: str, encoding: str) -> None:
    """A token a line, with its columns apart by spaces or tabs; a blank line ends a sequence."""
    with Source(path, encoding, live=1 << 16) as source:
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


def count_file(tagger: Tagger, given: Input, labels: list[str]) -> dict[str, Counts]:
    spans = tagger.labeller.coding.spans
    labels = [spans.types[spans.kind(label)] for label in labels or sorted(spans.types)]
    parts = list(
        _each_block(tagger, given, lambda _, a: [Counts.total(a.counts(x)) for x in labels])
    )
    return {label: Counts.total(part[n] for part in parts) for n, label in enumerate(labels)}


def _each_block(
    tagger: Tagger, given: Input, function: Callable[[Block, Analysis], T]
) -> Iterator[T]:
    if given.unlabelled is not None and tagger.whole_sequence:
        raise InputError("this tagger labels whole sequences, so no label can be fixed")
    shared = tagger, given.unlabelled, function
    with tagger.workers(given.client) as workers, progress_bar("tagging", quiet=True) as update:
        if workers.remote:
            pieces = pieces_of(given.path, given.request, given.encoding, workers)
            yield from workers.over(_answered, [piece.block for piece in pieces], *shared)
            return
        with Source(given.path, given.encoding, size=given.request.chunk_size) as source:
            reader = choose_format(source, given.request)
            blocks = (partial(reader.parse, chunk) for chunk in source.chunks(reader.ends_sentence))
            for result in workers.over(_answered, blocks, *shared):
                yield result
                update("tagging", source.fraction_read())


def _answered(
    read: Callable[[], Block],
    tagger: Tagger,
    unlabelled: str | None,
    function: Callable[[Block, Analysis], T],
) -> T:
    block = read()
    fixed = None if unlabelled is None else annotation_of(block.table, unlabelled)
    return function(block, tagger.labeller.analyse(block.table, fixed))


def _span_object(span: Span, sentence: Sentence) -> dict[str, Any]:
    start, end, label, probability = span
    found = {"start": start, "end": end, "label": label, "probability": probability}
    if sentence.frames is not None:
        return found
    if sentence.text is None or sentence.offsets is None:
        found["text"] = " ".join(sentence.tokens[start:end])
    else:
        first, last = found["offsets"] = sentence.offsets[start][0], sentence.offsets[end - 1][1]
        found["text"] = sentence.text[first:last]
    return found


def _answer_queries(block: Block, analysis: Analysis) -> None:
    """Give a probability to each span that a JSON object lists as its "queries"."""
    if not any("queries" in record for record in block.objects or ()):
        return
    name, asked = block.sentence_place, []
    lists = [record.get("queries") or [] for record in block.objects or ()]
    for s, queries in enumerate(lists):
        try:
            asked.append([(query["start"], query["end"], query["label"]) for query in queries])
        except (TypeError, KeyError):
            raise InputError(f'{name(s)}: each query needs a "start", "end" and "label"') from None
    for queries, chances in zip(lists, analysis.span_probabilities(asked, name), strict=True):
        for query, chance in zip(queries, chances, strict=True):
            query["probability"] = chance
