"""`zengo train`."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.cli.progress import Update, progress_bar, say
from zengo.corpus.block import Request
from zengo.corpus.conllu import Conllu
from zengo.corpus.knp import Knp
from zengo.corpus.reading import read_table
from zengo.corpus.table import Table
from zengo.tasks.inputs import tokeniser_for
from zengo.tasks.options import Progress, describe
from zengo.tasks.tagger import Tagger


def train_and_save(
    tagger: Tagger,
    corpus: str,
    dev: str | None,
    output: str,
    request: Request,
    encoding: str,
    text: str | None,
) -> None:
    started = time.perf_counter()
    check_output(output, corpus, dev, text)
    with (
        checkpoint_for(output) if tagger.is_network else nullcontext() as checkpoint,
        progress_bar("reading") as update,
    ):
        table, reader = read_table(corpus, request, encoding)
        held_out = None if dev is None else read_table(dev, request, encoding)[0]
        tagger.conllu_column = reader.column if isinstance(reader, Conllu | Knp) else None
        unlabelled = None if text is None else _unlabelled(text, table, encoding)
        tagger.fit(
            table,
            dev=held_out,
            unlabelled_text=unlabelled,
            progress=training_progress(update),
            checkpoint=checkpoint,
        )
        tagger.save(output)

    summary, scheme = tagger.summary, tagger.labeller.coding.scheme
    if faults := summary.get("ill_formed_spans"):
        say(f"{faults:,} ill-formed {scheme} span(s) were read as conlleval reads them")
    report_recoveries(summary)
    if "dev_score" in summary:
        measure = "F1" if scheme else "accuracy"
        say(f"chose {describe(summary)}: dev {measure} {100 * summary['dev_score']:.2f}")
    say(
        f"wrote {output}: {len(tagger.labels)} {scheme or 'plain'} labels, learnt from "
        f"{summary['tokens']:,} tokens in {time.perf_counter() - started:.1f} s"
    )


def _unlabelled(path: str, like: Table, encoding: str) -> Table:
    """Read as the model will read it, and without any labels that it has."""
    assert like.labels is not None
    labels, columns = like.labels.distinct()[0].tolist(), len(like.columns)
    request = Request(inputs=columns, known_labels=labels, tokeniser=tokeniser_for(like))
    return read_table(path, request, encoding)[0]


def check_output(output: str, *inputs: str | None) -> None:
    modelfile.check_writable(output)
    for path in filter(None, inputs):
        if os.path.exists(output) and os.path.exists(path) and os.path.samefile(path, output):
            raise InputError(f"{output}: the model would overwrite this corpus; choose another -o")


@contextmanager
def checkpoint_for(output: str) -> Iterator[str]:
    """A file that outlasts only a run that fails or is stopped."""
    path = f"{output}.checkpoint"
    if os.path.exists(path):
        say(f"resuming from {path}")
    try:
        yield path
    except KeyboardInterrupt:
        if os.path.exists(path):
            say(f"the best model so far is {path}; run the same command to resume")
        raise
    os.remove(path)


def report_recoveries(summary: dict[str, Any]) -> None:
    if times := summary.get("recoveries"):
        say(f"the loss diverged {times} time(s); the best weights were kept and the rate lowered")


def training_progress(update: Update) -> Callable[[Progress], None]:
    def show(state: Progress) -> None:
        done = (state.stage + state.iteration / state.iterations) / state.stages
        stage = f"fit {state.stage + 1} of {state.stages}: " if state.stages > 1 else ""
        update(stage + state.description, done)

    return show
