"""The neural backend: recurrent, convolutional and window networks over words or frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zengo.base.imports import require_extra
from zengo.tasks.tagging.backend import Backend, Capabilities, TokenScorer
from zengo.tasks.tagging.backends.neural.options import NETWORKS, NetworkOptions

if TYPE_CHECKING:
    from zengo.base.modelfile import Contents
    from zengo.spans.label_encoder import LabelEncoder
    from zengo.tasks.tagging.fit_job import FitJob, TrainedModel


class NeuralBackend(Backend[NetworkOptions]):
    """Declares the networks, such as "bilstm" and "cnn+bigru"."""

    title = "Neural taggers"
    model_names = tuple(NETWORKS)
    help = "A neural network, which needs PyTorch. Networks stack with +, as in cnn+bilstm."
    options_type = NetworkOptions
    capabilities = Capabilities(
        checkpoints=True,
        devices=True,
        streaming=True,
        hidden_states=True,
        own_threads=True,
    )

    def fit(self, job: FitJob[NetworkOptions]) -> Iterator[TrainedModel]:
        from zengo.tasks.tagging.backends.neural.training import NetworkTraining

        with self.limit_threads(job.n_jobs):
            yield from NetworkTraining(job).run()

    def load(
        self, contents: Contents, model: str, options: NetworkOptions, label_encoder: LabelEncoder
    ) -> TokenScorer:
        from zengo.tasks.tagging.backends.neural.scorer import NetworkScorer

        return NetworkScorer.from_contents(contents, model, options, label_encoder)

    def answers_to(self, model: str) -> bool:
        return all(name in NETWORKS for name in str(model).split("+"))

    def checked_options(self, model: str, keywords: Mapping[str, Any]) -> NetworkOptions:
        options = super().checked_options(model, keywords)
        options.require_suited_to(model)
        require_extra("torch", "neural", "a neural network")
        return options

    def options_for_each(self, options: NetworkOptions, n_models: int) -> NetworkOptions:
        if options.minutes is None:
            return options
        return replace(options, minutes=options.minutes / n_models)

    def limit_threads(self, n_jobs: int | None) -> AbstractContextManager[object]:
        from zengo.nn.runtime.threads import threads

        return threads(n_jobs)
