"""The numbers in a report, against ones worked out on paper."""

import numpy as np
import pytest

from zengo.spans.span import Spans
from zengo.tasks.diagnosis.error_analysis import ErrorAnalysis

RECALL = 1
A = 0
B = 1


def spans(*rows):
    """Each row is a span's start, end and type."""
    return Spans.from_rows(rows)


@pytest.fixture(scope="module")
def every_fifth_wrong():
    """A thousand sentences of one token of type A, a fifth of which were predicted as B."""
    tokens = range(1000)
    return ErrorAnalysis(
        types=["A", "B"],
        gold=spans(*[(token, token + 1, A) for token in tokens]),
        predicted=spans(*[(token, token + 1, A if token % 5 else B) for token in tokens]),
        probabilities=np.full(1000, 0.85),
        bounds=np.arange(1001),
    )


def test_an_interval_is_the_binomial_one(every_fifth_wrong):
    intervals = every_fifth_wrong.score_intervals()
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert intervals.value[A, RECALL] == 0.8
    assert intervals.low[A, RECALL] == pytest.approx(0.8 - margin, abs=0.004)
    assert intervals.high[A, RECALL] == pytest.approx(0.8 + margin, abs=0.004)


def test_confusions_and_calibration(every_fifth_wrong):
    assert every_fifth_wrong.confusion_matrix()[A].tolist() == [800, 200, 0]
    assert every_fifth_wrong.calibration() == [pytest.approx((1000, 0.85, 0.8))]


def test_misses_false_alarms_and_nested_gold_spans():
    analysis = ErrorAnalysis(
        types=["A", "B"],
        gold=spans((0, 3, A), (4, 5, B)),
        predicted=spans((1, 2, B), (4, 5, A), (6, 7, A)),
        probabilities=np.array([0.9, 0.2, 0.6]),
        bounds=np.array([0, 8]),
        extra_gold=spans((1, 2, B)),
    )
    assert analysis.is_correct.tolist() == [True, False, False]
    assert analysis.confusion_matrix().tolist() == [[0, 0, 1], [1, 1, 0], [1, 0, 0]]
    assert analysis.worst_errors(5).tolist() == [2, 1]
    assert analysis.score_intervals().value[-1] == pytest.approx([1 / 3] * 3)
