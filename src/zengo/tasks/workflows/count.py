"""`count`: how many spans of each type some files hold."""

from collections.abc import Iterable
from typing import Any

from zengo.base.checks import listed_names
from zengo.base.writing import FilePath
from zengo.corpus.io.files import paths_in
from zengo.tasks.kinds.jobs import CountingJob
from zengo.tasks.loading import handler_for
from zengo.tasks.progress import StageCallback, ignore_stage
from zengo.tasks.workflows.arguments import FilePaths, given, tagger_input, with_shared_parameters


@with_shared_parameters
def count(
    model: object,
    files: FilePaths = "-",
    *,
    labels: str | Iterable[str] = (),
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
) -> dict[str, dict[str, Any]]:
    """Count each type of span in files with a `Tagger`, as `zengo count --json` does.

    Each count is a whole distribution, which is exact under the model.

    Parameters
    ----------
    {model}
    files : path or list of paths, default="-"
        The files and folders to count in, with "-" for standard input.
    labels : str or list of str, default=()
        The types to count. By default all are counted.
    {rules}
    {dictionary}
    {hardware}
    {client}
    {progress}
    **reading
        Keywords of `zengo.read`, such as `format`, `word_column` and `encoding`.

    Returns
    -------
    dict
        For each type, a dict with the count's `mean`, its `standard_deviation`, the two ends of
        its 95% `interval`, and the `probabilities` of a count of 0, 1, 2 and so on.

    Examples
    --------
    >>> import pathlib, zengo
    >>> tagger = zengo.Tagger().fit([["Ada", "sings"]] * 50, [["B-PER", "O"]] * 50)
    >>> _ = pathlib.Path("text.txt").write_text("Ada sings\\n" * 3)
    >>> round(zengo.count(tagger, "text.txt", format="text")["PER"]["mean"])
    3
    """
    rules = given(once=once, require=require, pattern=pattern, rule_tolerance=rule_tolerance)
    job = CountingJob(
        input=tagger_input(paths_in(files, "files"), reading, dictionary, user),
        labels=listed_names(labels),
        client=client,
        progress=progress or ignore_stage,
    )
    counts = handler_for(model, n_jobs, device).with_rules(rules).count(job)
    return {label: dict(distribution.to_dict()) for label, distribution in counts.items()}
