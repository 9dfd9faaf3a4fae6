"""`zengo train`."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from zengo.base.modelfile import ZENGO_MODEL
from zengo.cli.data import Data
from zengo.cli.progress import Update, progress_bar, say
from zengo.corpus.outputs import check_output
from zengo.tasks.tagging.options import Progress, describe
from zengo.tasks.tagging.tagger import Tagger


def train_and_save(
    tagger: Tagger, corpus: Data, dev: Data | None, text: str | None, output: str, client: Any
) -> None:
    started = time.perf_counter()
    with (
        checkpoint_for(output) if tagger.is_network else nullcontext() as checkpoint,
        progress_bar("reading") as update,
    ):
        tagger.fit(
            corpus.paths,
            dev=None if dev is None else dev.paths,
            unlabelled_text=None if text is None else Path(text),
            progress=training_progress(update),
            checkpoint=checkpoint,
            client=client,
        )
        tagger.save(output)

    summary, scheme = tagger.summary, tagger.labeller.coding.scheme
    if faults := summary.get("ill_formed_spans"):
        say(f"{faults:,} ill-formed {scheme} span(s) were read as conlleval reads them")
    report_setbacks(summary)
    if "dev_score" in summary:
        measure = "F1" if scheme else "accuracy"
        say(f"chose {describe(summary)}: dev {measure} {100 * summary['dev_score']:.2f}")
    say(
        f"wrote {output}: {len(tagger.labels)} {scheme or 'plain'} labels, learnt from "
        f"{summary['tokens']:,} tokens in {time.perf_counter() - started:.1f} s"
    )


@contextmanager
def checkpoint_for(output: str) -> Iterator[str]:
    """A file that outlasts only a run that fails or is stopped."""
    path = f"{output}.checkpoint"
    check_output(path, ZENGO_MODEL)
    try:
        yield path
    except KeyboardInterrupt:
        if os.path.exists(path):
            say(f"the best model so far is {path}; run the same command to resume")
        raise
    os.remove(path)


def report_setbacks(summary: dict[str, Any]) -> None:
    """Say if a network's training was cut short, or diverged on the way."""
    if summary.get("stopped") == "time limit":
        say(f"--minutes ended the training in epoch {summary['epochs']}")
    if times := summary.get("recoveries"):
        say(f"the loss diverged {times} time(s); the best weights were kept and the rate lowered")


def training_progress(update: Update) -> Callable[[Progress], None]:
    def show(state: Progress) -> None:
        done = (state.stage + state.iteration / state.iterations) / state.stages
        stage = f"fit {state.stage + 1} of {state.stages}: " if state.stages > 1 else ""
        update(stage + state.description, done)

    return show
