"""`generate`: a line of output for each line of a file."""

from typing import Any

from zengo.base.checks import checked_count
from zengo.base.writing import FilePath
from zengo.corpus.io.destinations import Destination, opened_destination
from zengo.corpus.io.files import Encoding
from zengo.tasks.kinds.jobs import GenerationJob
from zengo.tasks.loading import handler_for
from zengo.tasks.progress import StageCallback, ignore_stage
from zengo.tasks.workflows.arguments import model_paths, with_shared_parameters


@with_shared_parameters
def generate(
    model: object,
    file: FilePath = "-",
    output: Destination = None,
    *,
    nbest: int | None = None,
    probabilities: bool = False,
    surprisal: bool = False,
    plots: FilePath | None = None,
    images: FilePath | None = None,
    encoding: Encoding = "utf-8",
    n_jobs: int | None = None,
    device: str | None = None,
    progress: StageCallback | None = None,
    **search: Any,
) -> None:
    """Pronounce, continue, translate or caption each line of a file, as `zengo generate` does.

    The model is a `Pronouncer`, a `LanguageModel`, a `Translator` or a `Captioner`. Its warnings
    about a line go to the logger "zengo.generating".

    Parameters
    ----------
    {model}
    file : path, default="-"
        A file with a word, a prompt, a sentence or an image's path on each line, or "-" for
        standard input.
    {output}
    nbest : int, default=None
        How many outputs to give for each line, with their probabilities, as JSON Lines.
    probabilities : bool, default=False
        Whether to give the best output with its probability, as JSON Lines.
    surprisal : bool, default=False
        Whether a language model is to score each line's own tokens instead, as JSON Lines.
    plots : path, default=None
        A folder in which to draw a translator's or a captioner's attention for each line.
    images : path, default=None
        The folder in which the paths of images start.
    encoding : str or dict, default="utf-8"
        The encoding of the file, or a mapping from files and folders to theirs.
    {hardware}
    {progress}
    **search
        Keywords of the model's `generate`, such as `beam` or `temperature`. With `nbest` or
        `probabilities` they are those of its `top`.

    Examples
    --------
    >>> import io, pathlib, zengo
    >>> pronouncer = zengo.Pronouncer("crf").fit([("cat", "K AE T"), ("tan", "T AE N")] * 5)
    >>> _ = pathlib.Path("words.txt").write_text("can\\n")
    >>> output = io.StringIO()
    >>> zengo.generate(pronouncer, "words.txt", output)
    >>> output.getvalue()
    'K AE N\\n'
    """
    with opened_destination(output, [file, *model_paths(model)]) as output_stream:
        job = GenerationJob(
            path=file,
            encoding=encoding,
            output=output_stream,
            nbest=None if nbest is None else checked_count("nbest", nbest),
            probabilities=probabilities,
            surprisal=surprisal,
            plots=plots,
            images=images,
            search=search,
            progress=progress or ignore_stage,
        )
        handler_for(model, n_jobs, device).generate(job)
