"""What the commands do with a `CRF`, whose files are CRFsuite's: lists of features, not words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import zengo
from zengo.base.errors import InputError
from zengo.base.modelfile import CRFSUITE_MODEL, ZENGO_MODEL, Contents
from zengo.base.options import Options, option
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.loading.opening import corpus_name
from zengo.corpus.options import CorpusOptions
from zengo.tasks.description import Description
from zengo.tasks.kinds import feature_files
from zengo.tasks.kinds.base import ModelHandler, ModelOptions
from zengo.tasks.kinds.jobs import EvaluationJob, TaggerInput, TaggingJob, flag_of, refuse_report
from zengo.tasks.kinds.training_job import LOGGER, TrainingJob

if TYPE_CHECKING:
    from zengo.corpus.formats.crfsuite import Sequences
    from zengo.crf.model import CRFModel

#: If the model knows no feature of so many sequences, the file must hold something else.
_SEQUENCES_TO_RECOGNISE = 200


@dataclass(frozen=True)
class FeatureFileOptions(Options):
    """The options for training on CRFsuite's data files. The `CRF` checks their values."""

    algorithm: str | None = option(
        None,
        "The training algorithm: lbfgs, l2sgd, ap, pa or arow.",
        default_text="lbfgs",
        metavar="NAME",
    )
    c1: float | None = option(None, "The L1 penalty, for lbfgs.", default_text="0")
    c2: float | None = option(None, "The L2 penalty, for lbfgs and l2sgd.", default_text="1")
    max_iterations: int | None = option(
        None,
        "The most iterations, or passes over the data.",
        default_text="CRFsuite's limit for the algorithm",
    )
    objective: str = option(
        "likelihood", "What to optimise: likelihood, softmax-margin or f1.", metavar="NAME"
    )
    crfsuite: bool = option(False, "Write the model in CRFsuite's format, and not in zengo's.")


class CRFHandler(ModelHandler["zengo.CRF"]):
    """The handler of `CRF` estimators, and of models that CRFsuite trained."""

    @classmethod
    def from_contents(cls, contents: Contents) -> "zengo.CRF":
        from zengo.crf.estimator import crf_from_contents  # It imports scikit-learn.

        return crf_from_contents(contents)

    @classmethod
    def training_options(cls) -> list[ModelOptions]:
        return [ModelOptions.of("crf on CRFsuite's data files", FeatureFileOptions)]

    @classmethod
    def can_train(cls, job: TrainingJob) -> bool:
        if job.model_name != "crf":
            return False
        return feature_files.holds_features(job.paths, job.options_in(CorpusOptions), job.encoding)

    @classmethod
    def train(cls, job: TrainingJob) -> "zengo.CRF":
        options = job.options_in(FeatureFileOptions)
        job.check_output(kind=CRFSUITE_MODEL if options.crfsuite else ZENGO_MODEL)
        misfits = sorted(job.options_outside(FeatureFileOptions).keys() - {"format"})
        if misfits:
            raise InputError(f"{flag_of(misfits[0])} does not apply to a file of CRFsuite features")

        job.progress("training", None)
        dev = feature_files.read(job.dev_paths, job.encoding) if job.dev_paths else None
        parameters = options.values()
        del parameters["crfsuite"]
        crf = zengo.CRF(n_jobs=job.n_jobs, **parameters)
        if job.client is None:
            data = feature_files.read(job.paths, job.encoding)
            crf.fit(data.X, data.y, sample_weight=data.weights)
        else:
            loaders = feature_files.remote_loaders(job.paths, job.encoding, job.client)
            crf.fit(loaders, client=job.client)
        crf.save(job.output, "crfsuite" if options.crfsuite else "zengo")

        if dev is not None:
            LOGGER.info("dev accuracy %.2f", 100 * crf.score(dev.X, dev.y))
        model = _fitted_model(crf)
        job.log_written(f"{len(model.labels)} labels and {model.attributes.size:,} attributes")
        return crf

    def set_threads(self, n_jobs: int) -> None:
        self.model.set_params(n_jobs=n_jobs)

    def tag(self, job: TaggingJob) -> None:
        if job.needs_corpus or job.stream or job.input.dictionary:
            raise self._cannot_tag()
        for chunk in self._chunks(job.input):
            lines = self._json_lines(chunk.X) if job.jsonl else self._label_lines(chunk.X)
            job.output.write("".join(lines).encode(errors="backslashreplace"))
            job.output.flush()

    def evaluate(self, job: EvaluationJob) -> Mapping[str, Any]:
        refuse_report(job.report)
        gold = []
        predicted = []
        for chunk in self._chunks(job.gold):
            gold += chunk.y
            # The file's labels are text, but a model that was trained in Python may have numbers.
            predicted += [list(map(str, labels)) for labels in self.model.predict(chunk.X)]
        return zengo.evaluate(gold, predicted, strict=job.strict, scheme=job.scheme)

    def describe(self, top: int, label: str | None) -> Description:
        from zengo.tasks.tagging.backends.crf.description import describe_crf

        return describe_crf(_fitted_model(self.model), top, label)

    def _label_lines(self, sequences: list[list[Any]]) -> Iterator[str]:
        """Yield a label a line and a blank line after each sequence, as `crfsuite tag` writes."""
        for labels in self.model.predict(sequences):
            yield "".join(f"{label}\n" for label in labels) + "\n"

    def _json_lines(self, sequences: list[list[Any]]) -> Iterator[str]:
        """Yield an object for each sequence, with its labels and every label's marginals."""
        from zengo.corpus.formats.json_lines import json_line

        predictions = self.model.predict(sequences)
        all_marginals = self.model.predict_marginals(sequences)
        for labels, marginals in zip(predictions, all_marginals, strict=True):
            yield json_line({"predicted": list(labels), "marginals": list(marginals)})

    def _chunks(self, files: TaggerInput) -> "Iterator[Sequences]":
        """Yield the files' sequences as they are read, if they seem to be for this model."""
        for index, chunk in enumerate(feature_files.read_chunks(files.paths, files.encoding)):
            if index == 0 and chunk.X and not self._knows_any_feature(chunk.X):
                raise InputError(
                    f"{corpus_name(files.paths)}: this model reads features, and knows none here; "
                    "each line needs a label (any will do) and then its attributes, between tabs"
                )
            yield chunk

    def _knows_any_feature(self, sequences: list[list[Any]]) -> bool:
        attributes = _fitted_model(self.model).attributes
        if attributes.size == 0:  # Such a model uses only its transitions, so any file suits it.
            return True
        sample = sequences[:_SEQUENCES_TO_RECOGNISE]
        names = [name for sequence in sample for token in sequence for name in token]
        return bool((attributes.find(Strings.of(names)) != ABSENT).any())


def _fitted_model(crf: "zengo.CRF") -> "CRFModel":
    from zengo.crf.estimator import fitted_model  # It imports scikit-learn.

    return fitted_model(crf)
