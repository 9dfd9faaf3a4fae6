"""`tag`: from files to the same files with labels."""

from collections.abc import Iterable
from typing import Any

from zengo.base.checks import checked_count, listed_names
from zengo.base.writing import FilePath
from zengo.corpus.io.destinations import Destination, opened_destination
from zengo.corpus.io.files import paths_in
from zengo.tasks.kinds.jobs import TaggingJob
from zengo.tasks.loading import handler_for
from zengo.tasks.progress import StageCallback, ignore_stage
from zengo.tasks.workflows.arguments import (
    FilePaths,
    given,
    model_paths,
    tagger_input,
    with_shared_parameters,
)


@with_shared_parameters
def tag(
    model: object,
    files: FilePaths = "-",
    output: Destination = None,
    *,
    documents: bool = False,
    jsonl: bool = False,
    top: int | None = None,
    count: str | Iterable[str] = (),
    unlabelled: str | None = None,
    stream: bool = False,
    once: str | Iterable[str] | None = None,
    require: str | Iterable[str] | None = None,
    pattern: str | None = None,
    rule_tolerance: float | None = None,
    dictionary: FilePath | None = None,
    user: FilePaths = (),
    n_jobs: int | None = None,
    device: str | None = None,
    client: Any = None,
    progress: StageCallback | None = None,
    **reading: Any,
) -> None:
    """Label files with a model and write the result, as `zengo tag` does.

    Column files come back line for line with a predicted column, and CoNLL-U with its label column
    filled in. Everything else comes back as JSON Lines, with probabilities and entropy. A `CRF`
    reads CRFsuite's data files, and writes a label a line. A `Segmenter` takes each file as a
    document, and writes its tokens and sentences.

    Parameters
    ----------
    {model}
    files : path or list of paths, default="-"
        The files and folders to label, with "-" for standard input.
    {output}
    documents : bool, default=False
        Whether each file is one document. It then comes back as a line of JSON with its "id", its
        "text", and its "spans" at character offsets. A folder of raw text implies this.
    jsonl : bool, default=False
        Whether to write JSON Lines for any input.
    top : int, default=None
        How many of the best labellings to add to each record. The output is then JSON Lines.
    count : str or list of str, default=()
        The types of span whose count's distribution is added to each record. The output is then
        JSON Lines.
    unlabelled : str, default=None
        If given, the files' own labels are kept, and only those that equal this are predicted.
    stream : bool, default=False
        Whether to read a token a line, and answer each as soon as a network can.
    {rules}
    {dictionary}
    {hardware}
    {client}
    {progress}
    **reading
        Keywords of `zengo.read`, such as `format`, `word_column` and `encoding`.

    Examples
    --------
    >>> import io, pathlib, zengo
    >>> tagger = zengo.Tagger().fit([["Ada", "sings"]], [["B-PER", "O"]])
    >>> _ = pathlib.Path("tokens.txt").write_text("Ada\\nsings\\n")
    >>> output = io.StringIO()
    >>> zengo.tag(tagger, "tokens.txt", output, format="columns")
    >>> output.getvalue().split()
    ['Ada', 'B-PER', 'sings', 'O']
    """
    rules = given(once=once, require=require, pattern=pattern, rule_tolerance=rule_tolerance)
    source = tagger_input(paths_in(files, "files"), reading, dictionary, user)
    inputs = [*source.paths, *source.user, *model_paths(model)]
    with opened_destination(output, inputs) as output_stream:
        job = TaggingJob(
            input=source,
            output=output_stream,
            documents=documents,
            jsonl=jsonl,
            top=None if top is None else checked_count("top", top),
            counted_types=listed_names(count),
            unlabelled=unlabelled,
            stream=stream,
            client=client,
            progress=progress or ignore_stage,
        )
        handler_for(model, n_jobs, device).with_rules(rules).tag(job)
