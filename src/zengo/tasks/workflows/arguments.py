"""The arguments that several workflows take: their types, their documentation and their checks."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from zengo.base.options import with_docstring_entries
from zengo.base.writing import FilePath
from zengo.corpus.io.files import paths_in
from zengo.corpus.options import CorpusOptions
from zengo.tasks.kinds.jobs import TaggerInput

#: One file or folder, or several.
FilePaths = FilePath | Iterable[FilePath]

#: A decorator that fills in the lines `{model}`, `{output}` and so on of a function's docstring.
with_shared_parameters = with_docstring_entries(
    model="""\
model : model or path
    A model, or what `zengo.load` opens as one.""",
    output="""\
output : path or file object, default=None
    Where to write: an open binary or text stream, or a file that is new or empty. By
    default it is standard output. Files get UTF-8, and no input is ever written to.""",
    dictionary="""\
dictionary : str or path, default=None
    A Japanese dictionary that splits raw text in place of the tagger's own, if that has moved.
user : path or list of paths, default=()
    User dictionaries, in place of the tagger's own.""",
    rules="""\
once, require, pattern, rule_tolerance : default=None
    Rules for a `Tagger`, in place of its own of the same name. See `Tagger.with_rules`.""",
    hardware="""\
n_jobs : int, default=None
    The number of threads. By default it is the model's own, which for a path is every core.
device : str, default=None
    Where a network runs, such as "cuda". By default a model stays where it is, which for a
    path is the CPU. A model that is passed as an object keeps this setting and `n_jobs`.""",
    client="""\
client : distributed.Client, default=None
    A Dask client, whose workers then read the files by the same paths and do the work.""",
    progress="""\
progress : callable, default=None
    It is called now and then with a description of the present stage, and with the share of
    the work that is done, or None if that is unknown.""",
    scoring="""\
strict : bool, default=False
    Whether only well-formed spans count, as in seqeval's strict mode.
scheme : str, default="auto"
    The scheme of the labels, such as "iob2", or "none" for plain labels.
report : path, default=None
    An HTML file to write, with intervals, confusions, calibration and the worst errors. It
    may replace only an earlier report.""",
)


def tagger_input(
    paths: list[FilePath], reading: Mapping[str, Any], dictionary: FilePath | None, user: FilePaths
) -> TaggerInput:
    """Return the files with how to read them, refusing a keyword that `zengo.read` lacks."""
    CorpusOptions.from_keywords(reading, "reading")
    return TaggerInput(paths, reading, dictionary=dictionary, user=paths_in(user, "user"))


def given(**keywords: Any) -> dict[str, Any]:
    """Return the keywords that are not None."""
    return {name: value for name, value in keywords.items() if value is not None}


def model_paths(model: object) -> list[FilePath]:
    """Return the model's path as a list, which is empty if the model itself was passed."""
    return [model] if isinstance(model, str | os.PathLike) else []
