"""Training a CRF tagger, and choosing its settings on dev data."""

import sys
from dataclasses import replace
from typing import Any, NamedTuple

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.joint_labels import column_count
from zengo.crf.features.crfpp_templates import TemplateSet, read_crfpp_templates
from zengo.crf.features.edge_features import MOST_EDGE_LABELS
from zengo.crf.features.tag_dictionary import TagDictionary
from zengo.crf.features.templates import FeatureTemplates, default_templates
from zengo.crf.training.batch import BatchTrainer, expected_f1_settings
from zengo.crf.training.objectives import DEFAULT_MARGIN
from zengo.crf.training.shards import training_shard_ranges
from zengo.optim.lbfgs import LbfgsSettings, Reporter
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.description import describe_settings
from zengo.tasks.progress import Progress
from zengo.tasks.tagging.backends.crf.options import DEFAULT_MAX_ITERATIONS, PENALTIES, CRFOptions
from zengo.tasks.tagging.backends.crf.scorer import CRFScorer, EdgeFeatures
from zengo.tasks.tagging.backends.crf.selection import extra_templates, selection_for
from zengo.tasks.tagging.backends.crf.shards import LabelledShard, featurise
from zengo.tasks.tagging.data.targets import LabelInventory
from zengo.tasks.tagging.fit_job import FitJob, TrainedModel
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.tuning import Tuner

#: A fit ends once ten iterations have lowered the loss by less than this share.
_LEAST_IMPROVEMENT = 1e-2
#: The loss of joint labels has a long tail, over which their accuracy hardly changes.
_LEAST_JOINT_IMPROVEMENT = 5e-2


class _Trial(NamedTuple):
    """One of the models that dev data chooses among."""

    predictor: Predictor
    #: It is 0 if there is no dev data.
    dev_score: float
    settings: LbfgsSettings
    #: The optimiser's weights, from which a later fit starts.
    weights: Array
    #: What the tagger's summary will say of this model.
    summary: dict[str, Any]


class CRFTraining:
    """The fits that make one CRF tagger.

    Without dev data there is one. With it, the penalties are chosen under the likelihood, and
    expected F1 is tried from there. Whichever model and decoding score best are kept.
    Options that the user gave stay fixed.
    """

    def __init__(self, job: FitJob[CRFOptions]) -> None:
        self._progress = job.progress
        options, corpus, workers = job.options, job.data.table, job.workers
        template_set = _template_set(job)
        has_edge_features = bool(template_set.edge_templates)
        # A span type's labels come to at most twice as many in the model.
        most_labels = 2 * corpus.label_count
        ranges = training_shard_ranges(
            corpus.bounds, most_labels**2 if has_edge_features else most_labels
        )
        tables = job.shard(corpus, ranges)
        self._inventory = inventory = LabelInventory.of(tables, options, workers)
        label_encoder = inventory.label_encoder

        self._grid = _settings_to_try(options, label_encoder, job.dev is not None)
        self._objectives = _objectives_to_try(job, inventory, has_edge_features)
        self._thresholds = options.candidate_thresholds(label_encoder)
        self._stages_begun = 0

        selection = selection_for(label_encoder, corpus.tokens, template_set.has_transitions)
        state_templates = template_set.state_templates
        if options.template is None:
            state_templates = [*state_templates, *extra_templates(label_encoder, selection)]
        self._templates = FeatureTemplates(state_templates, inventory.n_columns)
        self._edge_templates = None
        if has_edge_features:
            self._edge_templates = FeatureTemplates(
                template_set.edge_templates, inventory.n_columns
            )

        self._tuner = self._tuner_for(job)
        self._tag_dictionary, shards = self._featurised(job, tables, ranges)
        self._trainer = BatchTrainer(
            shards, list(label_encoder.labels), selection, workers, label_encoder.constraints()
        )

    def _tuner_for(self, job: FitJob[CRFOptions]) -> Tuner | None:
        """Return what scores each fit on the dev data, if there is any."""
        if job.dev is None:
            return None
        job.dev.require_width(self._inventory.n_columns, "the training data has")
        label_encoder = self._inventory.label_encoder
        n_labels = len(label_encoder.labels)
        scores_per_token = n_labels if self._edge_templates is None else n_labels**2
        return Tuner(job.dev, label_encoder, job.options, job.workers, scores_per_token)

    def _featurised(
        self, job: FitJob[CRFOptions], tables: list[Any], ranges: list[tuple[int, int]]
    ) -> tuple[TagDictionary, list[Any]]:
        """Return the corpus's tag dictionary, and each shard with its labels and features."""
        corpus = job.data.table
        label_encoder = self._inventory.label_encoder
        first_tokens = [int(corpus.bounds[first]) for first, _ in ranges]
        labelled = job.workers.persist(
            LabelledShard.of,
            list(zip(tables, first_tokens, strict=True)),
            corpus.tokens,
            label_encoder,
            job.options.unlabelled,
        )
        return featurise(
            labelled, self._templates, self._edge_templates, label_encoder, job.workers
        )

    def run(self) -> TrainedModel:
        """Make every fit, and return the best model."""
        base = _best(self._fit_each_penalty())
        trials = []
        if "likelihood" in self._objectives:
            trials.append(base)
        if "softmax-margin" in self._objectives:
            trials.append(self._fit_softmax_margin(base))
        if "f1" in self._objectives:
            trials.append(self._fit_expected_f1(base))
        best = _best([self._with_decoding(trial) for trial in trials])
        summary = self._inventory.summary | best.summary | {"threshold": best.predictor.threshold}
        return TrainedModel(best.predictor, summary)

    def _fit_each_penalty(self) -> list[_Trial]:
        """Maximise the likelihood under each setting, starting from the weights of the last."""
        trials = []
        weights = None
        for settings in self._grid:
            summary = {
                "c1": float(settings.c1),
                "c2": float(settings.c2),
                "objective": "likelihood",
            }
            report = self._begin_stage(summary, settings)
            weights = self._trainer.fit(settings, report, weights).weights
            trials.append(self._trial(weights, settings, summary))
        return trials

    def _fit_softmax_margin(self, base: _Trial) -> _Trial:
        summary = base.summary | {"objective": "softmax-margin", "margin": DEFAULT_MARGIN}
        report = self._begin_stage(summary, base.settings)
        result = self._trainer.fit(base.settings, report, base.weights, DEFAULT_MARGIN)
        return self._trial(result.weights, base.settings, summary)

    def _fit_expected_f1(self, base: _Trial) -> _Trial:
        summary = base.summary | {"objective": "f1"}
        settings = expected_f1_settings(base.settings)
        report = self._begin_stage(summary, settings)
        span_labels = self._inventory.label_encoder.span_labels
        result = self._trainer.fit_expected_f1(settings, report, base.weights, span_labels)
        return self._trial(result.weights, settings, summary)

    def _begin_stage(self, summary: dict[str, Any], settings: LbfgsSettings) -> Reporter:
        """Return the callback that reports the iterations of the next fit."""
        other_objectives = set(self._objectives) - {"likelihood"}
        start = Progress(
            stage=self._stages_begun,
            stages=len(self._grid) + len(other_objectives),
            description=describe_settings(summary),
            iteration=0,
            iterations=settings.max_iterations or sys.maxsize,  # A limit of 0 is none.
        )
        self._stages_begun += 1
        return lambda iteration: self._progress(start._replace(iteration=iteration.num))

    def _trial(self, weights: Array, settings: LbfgsSettings, summary: dict[str, Any]) -> _Trial:
        """Make a model of the optimiser's weights, and score its best paths."""
        edge_features = None
        if self._edge_templates is not None:
            edge_features = EdgeFeatures(self._edge_templates, self._trainer.edge_weights(weights))
        crf = self._trainer.model(weights)
        scorer = CRFScorer(self._templates, self._tag_dictionary, crf, edge_features)
        predictor = Predictor(scorer, self._inventory.label_encoder)
        dev_score = 0.0 if self._tuner is None else self._tuner.score(predictor)
        return _Trial(predictor, dev_score, settings, weights, summary)

    def _with_decoding(self, trial: _Trial) -> _Trial:
        """Return a trial with its threshold and, if there is dev data, its temperature."""
        if self._tuner is None:
            return trial._replace(predictor=replace(trial.predictor, threshold=self._thresholds[0]))
        tuned = self._tuner.tune(trial.predictor, self._thresholds)
        summary = trial.summary | {"temperature": tuned.temperature, "dev_score": tuned.dev_score}
        return trial._replace(predictor=tuned.predictor, dev_score=tuned.dev_score, summary=summary)


def _best(trials: list[_Trial]) -> _Trial:
    """Return the first of the trials that score best."""
    return max(trials, key=lambda trial: trial.dev_score)


def _template_set(job: FitJob[CRFOptions]) -> TemplateSet:
    """Return the built-in templates or those of the user's file, with any gazetteer's column."""
    width = job.data.table.width
    has_gazetteer = job.gazetteer is not None
    if job.options.template is None:
        state_templates = default_templates(width + 1 if has_gazetteer else width)
        return TemplateSet(state_templates, edge_templates=[], has_transitions=True)
    template_set = read_crfpp_templates(job.options.template, width, job.options.encoding)
    if has_gazetteer:
        template_set.state_templates.extend(f"column{width + 1}[{at}]" for at in (-1, 0, 1))
    return template_set


def _settings_to_try(
    options: CRFOptions, label_encoder: LabelEncoder, has_dev: bool
) -> list[LbfgsSettings]:
    """Return the optimiser's settings for each different pair of penalties, the default first."""
    iterations = options.max_iterations
    are_joint = column_count(label_encoder.labels) > 1
    grid = [
        LbfgsSettings(
            c1=c1 if options.c1 is None else options.c1,
            c2=c2 if options.c2 is None else options.c2,
            max_iterations=DEFAULT_MAX_ITERATIONS if iterations is None else iterations,
            delta=_LEAST_JOINT_IMPROVEMENT if are_joint else _LEAST_IMPROVEMENT,
        )
        for c1, c2 in PENALTIES
    ]
    return list(dict.fromkeys(grid)) if has_dev else grid[:1]


def _objectives_to_try(
    job: FitJob[CRFOptions], inventory: LabelInventory, has_edge_features: bool
) -> list[str]:
    """Return the objective that the user chose, or else those that suit the data."""
    objective = job.options.objective
    if objective == "f1" and inventory.has_partial_labels:
        raise InputError("the f1 objective needs complete labels")
    if has_edge_features:
        if (
            inventory.has_partial_labels
            or objective not in ("auto", "likelihood")
            or len(inventory.label_encoder.labels) > MOST_EDGE_LABELS
        ):
            raise InputError(
                f"bigram templates with macros need complete labels, at most {MOST_EDGE_LABELS} of "
                "them, and the likelihood objective"
            )
        return ["likelihood"]
    if objective != "auto":
        return [objective]
    if job.dev is None:
        return ["likelihood"]
    suits_f1 = inventory.label_encoder.scheme is not None and not inventory.has_partial_labels
    # Softmax-margin takes as long as several penalties do, and dev data hardly ever prefers it.
    return ["likelihood", "f1"] if suits_f1 else ["likelihood"]
