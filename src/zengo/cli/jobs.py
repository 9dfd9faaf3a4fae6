"""From the options of `zengo train` to the job for its kind of model."""

from dataclasses import replace
from typing import Any

import zengo
from zengo.base.folders import check_folder
from zengo.base.modelfile import CRFSUITE_MODEL, ZENGO_MODEL
from zengo.cli.data import Data
from zengo.cli.features import has_features, train_on_features
from zengo.cli.generating import GENERATORS, train_generator
from zengo.cli.training import train_and_save
from zengo.corpus.files import paths_in
from zengo.corpus.options import CorpusOptions, ReadOptions
from zengo.corpus.outputs import check_output, require_not_input

#: The options that name a file to read, or several.
_FILE_OPTIONS = (
    "dev_targets",
    "gazetteer",
    "targets",
    "template",
    "tokens",
    "unlabelled_text",
    "user",
    "vectors",
)


def train_model(
    model: str,
    data: Data,
    dev: Data | None,
    output: str,
    options: dict[str, Any],
    jobs: int | None,
    client: Any,
) -> None:
    """Options that are about files are taken out here, and the model checks the rest."""
    about_files = CorpusOptions().corpus_options()
    reading = {name: x for name, x in options.items() if name in about_files}
    if reading and (model in GENERATORS or model == "morph"):
        raise zengo.InputError(f"--{min(reading).replace('_', '-')} is only for taggers")
    _check_output(model, output, [*data.names, *(dev.names if dev else ())], options)

    if model in GENERATORS:
        data = replace(
            data, targets=options.pop("targets", None), images=options.pop("images", None)
        )
        if dev is not None:
            dev = replace(data, names=dev.names, targets=options.pop("dev_targets", None))
        if model == "g2p":  # Its tagger may read a word list or templates.
            options["encoding"] = data.encoding
        train_generator(model, data, dev, output, options | {"n_jobs": jobs})
    elif model == "morph":
        from zengo.cli.analysing import train_dictionary

        analyzer = zengo.Analyzer(
            options.pop("dictionary", None),
            options.pop("user", ()),
            skip_bad_rows=options.pop("skip_bad_rows", False),
            encoding=data.encoding,
            n_jobs=jobs,
        )
        train_dictionary(analyzer, data, dev, output, options)
    elif model == "crf" and has_features(data, ReadOptions(**reading)):
        options.pop("format", None)
        train_on_features(data, dev, output, options, jobs, client)
    else:
        text = options.pop("unlabelled_text", None)
        tagger = zengo.Tagger(model, n_jobs=jobs, encoding=data.encoding, **options)
        train_and_save(tagger, data, dev, text, output, client)


def _check_output(model: str, output: str, corpora: list[str], options: dict[str, Any]) -> None:
    inputs = [
        *corpora,
        *(path for name in _FILE_OPTIONS for path in paths_in(options.get(name, ()))),
    ]
    if model == "morph":
        require_not_input(output, [*inputs, *paths_in(options.get("dictionary", ()))])
        check_folder(output)
    else:
        check_output(output, CRFSUITE_MODEL if options.get("crfsuite") else ZENGO_MODEL, inputs)
