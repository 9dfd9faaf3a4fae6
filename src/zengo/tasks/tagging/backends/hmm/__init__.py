"""The HMM backend: counts of labels and words, which EM can refine on unlabelled text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from zengo.tasks.tagging.backend import Backend, Capabilities, TokenScorer
from zengo.tasks.tagging.backends.hmm.options import HMMOptions

if TYPE_CHECKING:
    from zengo.base.modelfile import Contents
    from zengo.spans.label_encoder import LabelEncoder
    from zengo.tasks.tagging.fit_job import FitJob, TrainedModel


class HMMBackend(Backend[HMMOptions]):
    """Declares the model "hmm"."""

    title = "HMM taggers"
    model_names = ("hmm",)
    help = "A hidden Markov model, which can also learn from unlabelled text."
    options_type = HMMOptions
    capabilities = Capabilities(clusters=True, unlabelled_text=True)
    trains_quickly = True

    def fit(self, job: FitJob[HMMOptions]) -> Iterator[TrainedModel]:
        from zengo.tasks.tagging.backends.hmm.training import HMMTraining

        yield HMMTraining(job).run()

    def load(
        self, contents: Contents, model: str, options: HMMOptions, label_encoder: LabelEncoder
    ) -> TokenScorer:
        from zengo.tasks.tagging.backends.hmm.scorer import HMMScorer

        return HMMScorer.from_contents(contents, label_encoder.constraints())

    def name_in_messages(self, model: str) -> str:
        return "an hmm tagger"
