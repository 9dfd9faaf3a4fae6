"""The CRF backend: a linear model over features of the words around each token."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from zengo.tasks.tagging.backend import Backend, Capabilities, TokenScorer
from zengo.tasks.tagging.backends.crf.options import CRFOptions

if TYPE_CHECKING:
    from zengo.base.modelfile import Contents
    from zengo.spans.label_encoder import LabelEncoder
    from zengo.tasks.tagging.fit_job import FitJob, TrainedModel


class CRFBackend(Backend[CRFOptions]):
    """Declares the model "crf"."""

    title = "CRF taggers"
    model_names = ("crf",)
    help = "A conditional random field over built-in features."
    options_type = CRFOptions
    capabilities = Capabilities(clusters=True)
    trains_quickly = True

    def fit(self, job: FitJob[CRFOptions]) -> Iterator[TrainedModel]:
        from zengo.tasks.tagging.backends.crf.training import CRFTraining

        yield CRFTraining(job).run()

    def load(
        self, contents: Contents, model: str, options: CRFOptions, label_encoder: LabelEncoder
    ) -> TokenScorer:
        from zengo.tasks.tagging.backends.crf.scorer import CRFScorer

        return CRFScorer.from_contents(contents)
