"""`Tuner`: judging models on dev data, and choosing their threshold and temperature there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import Workers, shard_ranges
from zengo.corpus.table import Table
from zengo.spans.evaluation import Evaluation, main_score
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging.evaluation import Evaluator, PredictedBatch
from zengo.tasks.tagging.options import TaggerOptions
from zengo.tasks.tagging.predictions import Predictions
from zengo.tasks.tagging.predictor import Predictor, batch_tokens_for

T = TypeVar("T")

#: Dev data is cut in two at least, so that two cores share it, unless it has fewer tokens.
_FEWEST_TOKENS_TO_CUT = 4096
#: The log loss is measured at these, and between them it is taken from a polynomial.
_LOG_TEMPERATURES = np.log([0.7, 1.0, 1.4, 2.0, 2.8])
#: The polynomial is searched at so many points, which are about 1% apart.
_INTERPOLATED_TEMPERATURES = 141
#: The penalty on a log temperature's square, which keeps a small dev set from straying.
_TEMPERATURE_PENALTY = 5
#: This is added to a probability, so that a sure mistake has a finite loss.
_LEAST_PROBABILITY = 1e-6


class Tuned(NamedTuple):
    """A predictor with the threshold and the temperature that suit the dev data best."""

    predictor: Predictor
    dev_score: float
    temperature: float

    def summary(self) -> dict[str, Any]:
        """Return what a tagger's summary says about the tuning."""
        return {
            "dev_score": self.dev_score,
            "temperature": self.temperature,
            "threshold": self.predictor.threshold,
        }


class _Decoding(NamedTuple):
    """What one threshold predicts for each batch of the dev data, and how well that scores."""

    threshold: float | None
    paths: Sequence[Array]
    dev_score: float


class Tuner:
    """Dev data, cut into batches once for all the models that are tried on it.

    `scores_per_token` is that of the scorers that will be tried, if it is more than one for each
    label.
    """

    def __init__(
        self,
        table: Table,
        label_encoder: LabelEncoder,
        options: TaggerOptions,
        workers: Workers,
        scores_per_token: int | None = None,
    ) -> None:
        self._label_encoder = label_encoder
        self._workers = workers
        targets = table.labelled_units(options.labels_whole_sequences)
        self._evaluator = Evaluator(targets, label_encoder, options.unlabelled)

        batch_tokens = min(
            batch_tokens_for(scores_per_token or len(label_encoder.labels)),
            max(table.tokens // 2 + 1, _FEWEST_TOKENS_TO_CUT),
        )
        self._batches = [
            table.take_range(first, end) for first, end in shard_ranges(table.bounds, batch_tokens)
        ]
        self._target_bounds = [
            batch.labelled_units(options.labels_whole_sequences).bounds for batch in self._batches
        ]
        # Scoring anything shows faults in the labels now, and not after the first fit.
        self._score_paths([np.zeros(targets.tokens, np.int64)])

    def score(self, predictor: Predictor) -> float:
        """Return a predictor's F1, or its accuracy if the labels are plain."""
        paths = self._workers.map(lambda batch: predictor.predict(batch).path, self._batches)
        return self._score_paths(paths)

    def tune(self, predictor: Predictor, thresholds: Sequence[float | None]) -> Tuned:
        """Choose the best of these thresholds, and calibrate the predicted spans' probabilities."""
        scores = self._workers.map(predictor.scorer.scores, self._batches)
        temperature = 1.0
        decoding = self._best_decoding(predictor, scores, temperature, thresholds)
        # The temperature depends on which spans are predicted, and a threshold's spans on it.
        rounds = 1 if len(thresholds) == 1 else 2
        for _ in range(rounds):
            temperature = self._best_temperature(predictor, scores, decoding.paths)
            decoding = self._best_decoding(predictor, scores, temperature, thresholds)
        scorer = predictor.scorer.with_temperature(temperature)
        tuned = replace(predictor, scorer=scorer, threshold=decoding.threshold)
        return Tuned(tuned, decoding.dev_score, temperature)

    def _score_paths(self, paths: Sequence[Array]) -> float:
        predicted = self._evaluator.label_ids(np.concatenate(paths))
        return main_score(self._evaluator.scores(predicted))

    def _query_batches(
        self,
        query: Callable[[Predictions, int], T],
        predictor: Predictor,
        scores: list[Array],
        temperature: float,
    ) -> list[T]:
        """Return `query(predictions, number)` for each batch, with its scores at a temperature."""

        def query_batch(number: int) -> T:
            transitions = predictor.scorer.transitions_for(self._batches[number])
            predictions = Predictions(
                scores[number] / temperature,
                transitions.with_temperature(temperature),
                self._target_bounds[number],
                self._label_encoder,
            )
            return query(predictions, number)

        return self._workers.map(query_batch, list(range(len(scores))))

    def _best_decoding(
        self,
        predictor: Predictor,
        scores: list[Array],
        temperature: float,
        thresholds: Sequence[float | None],
    ) -> _Decoding:
        """Return the first of the thresholds that score best."""

        def path_for_each_threshold(predictions: Predictions, number: int) -> list[Array]:
            return [variant.path for variant in predictions.at_thresholds(thresholds)]

        by_batch = self._query_batches(path_for_each_threshold, predictor, scores, temperature)
        by_threshold = zip(*by_batch, strict=True)
        decodings = [
            _Decoding(threshold, paths, self._score_paths(paths))
            for threshold, paths in zip(thresholds, by_threshold, strict=True)
        ]
        return max(decodings, key=lambda decoding: decoding.dev_score)

    def _best_temperature(
        self, predictor: Predictor, scores: list[Array], paths: Sequence[Array]
    ) -> float:
        """Return the temperature that best predicts, by log loss, which spans are right."""
        span_labels = self._label_encoder.span_labels
        spans = [
            span_labels.spans(path, bounds)
            for path, bounds in zip(paths, self._target_bounds, strict=True)
        ]
        is_right = self._evaluator.are_spans_right(self._evaluator.label_ids(np.concatenate(paths)))

        def span_probabilities(predictions: Predictions, number: int) -> Array:
            return predictions.probabilities_of(spans[number])

        losses = []
        for log_temperature in _LOG_TEMPERATURES:
            temperature = np.exp(log_temperature)
            by_batch = self._query_batches(span_probabilities, predictor, scores, temperature)
            probabilities = np.concatenate(by_batch)
            likelihoods = np.where(is_right, probabilities, 1 - probabilities)
            losses.append(-np.log(likelihoods + _LEAST_PROBABILITY).sum())

        loss_at = np.polynomial.Polynomial.fit(_LOG_TEMPERATURES, losses, deg=len(losses) - 1)
        grid = np.linspace(_LOG_TEMPERATURES[0], _LOG_TEMPERATURES[-1], _INTERPOLATED_TEMPERATURES)
        penalised_losses = loss_at(grid) + _TEMPERATURE_PENALTY * grid**2
        return round(float(np.exp(grid[np.argmin(penalised_losses)])), 2)


def scores_at_thresholds(
    predictor: Predictor,
    thresholds: Sequence[float | None],
    table: Table,
    options: TaggerOptions,
    workers: Workers,
) -> list[Evaluation]:
    """Return a whole predictor's scores on a table at each threshold, or for None the best path."""
    evaluator = Evaluator(table, predictor.label_encoder, options.unlabelled)

    def predict(sentences: tuple[int, int]) -> list[PredictedBatch]:
        variants = predictor.predict(table.take_range(*sentences)).at_thresholds(thresholds)
        return [PredictedBatch(each.path, each.extra_spans()) for each in variants]

    evaluations = []
    for batches in zip(*workers.map(predict, predictor.batch_ranges(table)), strict=True):
        label_ids, extra_spans = evaluator.joined(batches)
        evaluations.append(evaluator.scores(label_ids, extra_predicted=extra_spans))
    return evaluations
