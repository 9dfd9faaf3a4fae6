"""`train`: from files of examples to a model file."""

from collections.abc import Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import STANDARD_STREAM, Encoding, paths_in
from zengo.corpus.options import CorpusOptions
from zengo.tasks.kinds import all_handler_types
from zengo.tasks.kinds.base import ModelHandler
from zengo.tasks.kinds.training_job import TrainingJob
from zengo.tasks.progress import StageCallback, ignore_stage
from zengo.tasks.workflows.arguments import FilePaths, with_shared_parameters

DEFAULT_MODEL = "crf"


@with_shared_parameters
def train(
    files: FilePaths,
    output: FilePath,
    *,
    model: str = DEFAULT_MODEL,
    dev: FilePaths | None = None,
    encoding: Encoding = "utf-8",
    n_jobs: int | None = None,
    client: Any = None,
    progress: StageCallback | None = None,
    **options: Any,
) -> Any:
    """Train any kind of model on files and save it, as `zengo train` does.

    What was read goes to the logger "zengo.reading", and what was chosen and written goes to
    "zengo.training". A network that is stopped leaves a file named as the output with
    ".checkpoint" added, and the same call resumes from it.

    Parameters
    ----------
    files : path or list of paths
        The training data: files, folders, or "-" for standard input.
    output : path
        The model file to write, or for "morph" the folder. It may replace only an earlier model,
        and never an input. That is checked before training starts.
    model : str, default="crf"
        Any model of `Tagger`, such as "crf", "hmm" or "bilstm"; "morph" for the costs of a
        Japanese dictionary; or one of the generators "g2p", "lm", "seq2seq" and "caption".
        On CRFsuite's data files, "crf" trains a `CRF`.
    dev : path or list of paths, default=None
        Held-out data, used to choose the settings that were left open.
    encoding : str or dict, default="utf-8"
        The encoding of the files, or a mapping from files and folders to theirs.
    n_jobs : int, default=None
        The number of threads. By default there is one for each core.
    {client}
    {progress}
    **options
        The model's options, which `zengo train --help` lists. A flag such as `--batch-size` is the
        keyword `batch_size`.

    Returns
    -------
    model
        The trained model, of the class that `zengo.load(output)` would give.

    Examples
    --------
    >>> import pathlib, zengo
    >>> _ = pathlib.Path("train.txt").write_text("Ada B-PER\\nsings O\\n\\n" * 5)
    >>> tagger = zengo.train("train.txt", "model.zengo", c2=0.1)
    >>> tagger.predict([["Ada", "sings"]])
    [['B-PER', 'O']]
    """
    if output == STANDARD_STREAM:
        raise InputError("a model cannot be written to standard output; name a file")
    job = TrainingJob(
        model_name=model,
        paths=paths_in(files, "files"),
        dev_paths=[] if dev is None else paths_in(dev, "dev"),
        output=output,
        options=_without_auto_reading(options),
        encoding=encoding,
        n_jobs=n_jobs,
        client=client,
        progress=progress or ignore_stage,
    )
    return _handler_type_for(job).train(job)


def _without_auto_reading(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the options of reading that are "auto", so that no kind of model refuses them."""
    guessable = [each.name for each in CorpusOptions.declarations() if each.default == "auto"]
    guessable.append("scheme")
    return {
        name: value
        for name, value in options.items()
        if not (name in guessable and isinstance(value, str) and value == "auto")
    }


def _handler_type_for(job: TrainingJob) -> type[ModelHandler[Any]]:
    handler_types = all_handler_types()
    for handler_type in handler_types[::-1]:  # A later kind takes precedence.
        if handler_type.can_train(job):
            return handler_type
    choices = [choice for each in handler_types for choice in each.model_choices()]
    names = ", ".join(name for choice in choices for name in choice.names)
    raise InputError(f"model must be one of {names}, not {job.model_name!r}")
