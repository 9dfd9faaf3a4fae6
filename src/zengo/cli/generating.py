"""`zengo generate`, and the generators' part of `train` and `eval`."""

import inspect
import io
import re
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zengo
from zengo.base.errors import InputError
from zengo.base.writing import FileKind, FilePath, first_bytes, write_whole
from zengo.cli.data import Data
from zengo.cli.progress import progress_bar, say
from zengo.cli.training import checkpoint_for, report_setbacks, training_progress
from zengo.corpus.files import Encoding
from zengo.corpus.formats.json_lines import json_text
from zengo.corpus.live_source import LiveSource
from zengo.corpus.outputs import check_output, check_standard_output
from zengo.tasks.loading import CLASSES

GENERATORS = "g2p", "lm", "seq2seq", "caption"
_CHUNK_CHARACTERS = 1 << 18
#: Each plot has this among its metadata, which lie within the first so many bytes of the file.
_PLOT_MARK = "zengo attention plot"
_PNG_METADATA_BYTES = 256


def kind_of(model: Any) -> str | None:
    return next((x for x in GENERATORS if type(model).__name__ == CLASSES[x]), None)


def train_generator(
    kind: str, data: Data, dev: Data | None, output: str, options: dict[str, Any]
) -> None:
    started, model = time.perf_counter(), getattr(zengo, CLASSES[kind])(**options)
    with (
        checkpoint_for(output)
        if kind != "g2p" or model.tagger.is_network
        else nullcontext() as checkpoint,
        progress_bar("reading") as update,
    ):
        given, held_out = data.read(kind), dev and dev.read(kind)
        model.fit(given, dev=held_out, progress=training_progress(update), checkpoint=checkpoint)
        model.save(output)
    report_setbacks(model.summary)
    if rare := model.summary.get("left_out"):
        say(f"left out {rare:,} entries in which a letter has phonemes that almost none has")
    tokens, spent = model.summary["tokens"], time.perf_counter() - started
    say(f"wrote {output}: learnt from {tokens:,} tokens in {spent:.1f} s")


def generate_file(
    model: Any, path: str, encoding: Encoding, detail: "Detail", search: dict[str, Any]
) -> None:
    if (kind := kind_of(model)) is None:
        raise InputError("this model does not generate; use zengo tag, or zengo analyze")
    check_standard_output([path])
    answer = detail.answerer(model, kind, search)
    with (
        LiveSource(path, encoding, _CHUNK_CHARACTERS) as source,
        progress_bar("generating", quiet=True) as update,
    ):
        for chunk in source.chunks():
            lines = chunk.text_lines()
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    outputs = answer(lines, chunk.first_line)
                except InputError as error:
                    raise InputError(_placed(str(error), chunk.place)) from None
            for warning in caught:
                say(f"zengo: {_placed(str(warning.message), chunk.place)}")
            sys.stdout.writelines(f"{output}\n" for output in outputs)
            sys.stdout.flush()
            update("generating", source.fraction_read())


def _placed(message: str, place: Callable[[int], str]) -> str:
    """The library counts a call's inputs from 0; a file's have lines."""
    return re.sub(r"^(?:word|input|image) (\d+)", lambda found: place(int(found[1])), message)


@dataclass(frozen=True)
class Detail:
    """What to give besides the one best output."""

    nbest: int | None
    probabilities: bool
    surprisal: bool
    plots: str | None
    images: str | None

    def answerer(
        self, model: Any, kind: str, search: dict[str, Any]
    ) -> Callable[[list[str], int], list[str]]:
        ranked = bool(self.nbest or self.probabilities)
        known = inspect.signature(model.top if ranked else model.generate).parameters
        fits = {name: name in known and not self.surprisal for name in search}
        fits |= {"surprisal": kind == "lm" and not ranked} if self.surprisal else {}
        fits |= {"images": kind == "caption"} if self.images else {}
        fits |= {"plots": kind in ("seq2seq", "caption")} if self.plots else {}
        for name in (name for name, fit in fits.items() if not fit):
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to this use of a {kind} model"
            )

        def text(output: str | list[str]) -> str:
            return output if isinstance(output, str) else " ".join(output)

        def answer(lines: list[str], first: int) -> list[str]:
            inputs = lines
            if kind == "caption":
                inputs = [x.strip() and str(Path(self.images or "", x.strip())) for x in lines]
            if self.plots:
                self._plot(model, inputs, first, search)
            if self.surprisal:
                found = (
                    [{"token": x, "nats": y} for x, y in each] for each in model.surprisal(inputs)
                )
                return [
                    json_text({"input": x, "tokens": y}) for x, y in zip(lines, found, strict=True)
                ]
            if not ranked:
                return [*map(text, model.generate(inputs, **search))]
            tops = model.top(inputs, self.nbest or 1, **search)
            found = ([{"text": text(x), "probability": y} for x, y in each] for each in tops)
            return [
                json_text({"input": x, "outputs": y}) for x, y in zip(lines, found, strict=True)
            ]

        return answer

    def _plot(self, model: Any, inputs: list[str], first: int, search: dict[str, Any]) -> None:
        folder = Path(str(self.plots))
        folder.mkdir(exist_ok=True)
        for number, item in enumerate(inputs, first):
            if item.strip():
                figure = zengo.plot.attention(model.attention(item, **search))
                _save_plot(figure, folder / f"{number}.png")


def _save_plot(figure: Any, path: Path) -> None:
    check_output(path, _PLOT)
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": _PLOT_MARK})
    write_whole(path, image.getvalue(), _PLOT.name)


def _is_plot(path: FilePath) -> bool:
    return _PLOT_MARK.encode() in first_bytes(path, _PNG_METADATA_BYTES)


_PLOT = FileKind("plot", "plot that zengo drew", _is_plot)
