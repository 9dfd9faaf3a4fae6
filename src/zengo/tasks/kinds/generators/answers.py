"""What `zengo generate` writes for each line of its input, and the plots that it draws."""

import io
from pathlib import Path
from typing import Any

import zengo
from zengo.base.writing import FileKind, FilePath, first_bytes, write_whole
from zengo.corpus.formats.json_lines import json_text
from zengo.corpus.io.outputs import check_output
from zengo.tasks.kinds.jobs import GenerationJob

#: Each plot has this among its metadata, which lie within the first so many bytes of the file.
_PLOT_MARK = "zengo attention plot"
_PNG_METADATA_BYTES = 256


def answer_lines(
    model: Any, lines: list[str], inputs: list[str], first_line: int, job: GenerationJob
) -> list[str]:
    """Return the answer to each line, without its line break, and draw any plots.

    `inputs` are the lines as the model takes them. `first_line` is the first one's number in its
    file, which names its plot.
    """
    if job.plots:
        _plot_attention(model, inputs, first_line, Path(job.plots), job)
    if job.surprisal:
        return list(map(_surprisal_json, lines, model.surprisal(inputs)))
    if job.is_ranked:
        return list(map(_ranking_json, lines, model.top(inputs, job.nbest or 1, **job.search)))
    return [_as_text(output) for output in model.generate(inputs, **job.search)]


def _as_text(output: str | list[str]) -> str:
    """Return a model's output, which for a pronouncer is a list of phonemes, as one string."""
    return output if isinstance(output, str) else " ".join(output)


def _surprisal_json(line: str, surprisals: list[tuple[str, float]]) -> str:
    tokens = [{"token": token, "nats": nats} for token, nats in surprisals]
    return json_text({"input": line, "tokens": tokens})


def _ranking_json(line: str, ranking: list[tuple[str | list[str], float]]) -> str:
    outputs = [
        {"text": _as_text(output), "probability": probability} for output, probability in ranking
    ]
    return json_text({"input": line, "outputs": outputs})


def _plot_attention(
    model: Any, inputs: list[str], first_line: int, folder: Path, job: GenerationJob
) -> None:
    folder.mkdir(exist_ok=True)
    for line_number, source in enumerate(inputs, first_line):
        if source.strip():
            figure = zengo.plot.attention(model.attention(source, **job.search))
            _save_plot(figure, folder / f"{line_number}.png")


def _save_plot(figure: Any, path: Path) -> None:
    check_output(path, _PLOT)
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": _PLOT_MARK})
    write_whole(path, image.getvalue(), _PLOT.name)


def _is_plot(path: FilePath) -> bool:
    return _PLOT_MARK.encode() in first_bytes(path, _PNG_METADATA_BYTES)


_PLOT = FileKind("plot", "plot that zengo drew", _is_plot)
