"""From the options of `zengo train` to the job for its kind of model."""

from dataclasses import replace
from typing import Any

import zengo
from zengo.cli.data import Data
from zengo.cli.features import has_features, train_on_features
from zengo.cli.generating import GENERATORS, train_generator
from zengo.cli.training import train_and_save
from zengo.corpus.block import Request


def train_model(
    model: str,
    corpus: str,
    dev: str | None,
    output: str,
    encoding: str,
    options: dict[str, Any],
    jobs: int | None,
    client: Any,
) -> None:
    """Options that are about files are taken out here, and the model checks the rest."""
    data = Data(corpus, encoding)

    def analyzer() -> "zengo.Analyzer":
        given = options.pop("dictionary", None), options.pop("user", ())
        return zengo.Analyzer(
            *given, skip_bad_rows=options.pop("skip_bad_rows", False), n_jobs=jobs
        )

    if model in GENERATORS:
        data = Data(corpus, encoding, options.pop("targets", None), options.pop("images", None))
        held_out = (
            None
            if dev is None
            else replace(data, path=dev, targets=options.pop("dev_targets", None))
        )
        train_generator(model, data, held_out, output, options | {"n_jobs": jobs})
    elif model == "morph":
        from zengo.cli.analysing import train_dictionary

        train_dictionary(analyzer(), corpus, dev, output, encoding, options)
    elif model == "crf" and has_features(data, options.get("format", "auto")):
        options.pop("format", None)
        train_on_features(data, dev, output, options, jobs, client)
    else:
        request = Request(options.pop("format", "auto"), options.pop("column", None), True)
        request = replace(request, whole_sequence=options.get("whole_sequence", False))
        if "dictionary" in options:
            from zengo.tasks.japanese import AnalysingTokeniser

            request = replace(request, tokeniser=AnalysingTokeniser(analyzer(), 1))
        text = options.pop("unlabelled_text", None)
        train_and_save(
            zengo.Tagger(model, n_jobs=jobs, **options), data, dev, text, output, request, client
        )
