"""The functions of `seqeval.metrics.v1`, which count only well-formed spans."""

from collections.abc import Collection

from numpy.typing import ArrayLike

from zengo.metrics import sequence_labeling
from zengo.metrics.averaging import SCORE_NAMES, Score, ZeroDivision
from zengo.metrics.docstrings import with_shared_entries
from zengo.metrics.flat import LabelSequences
from zengo.metrics.reading import Scheme
from zengo.metrics.sequence_labeling import ReportRows

__all__ = ["classification_report", "precision_recall_fscore_support"]


@with_shared_entries
def precision_recall_fscore_support(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str | None = None,
    warn_for: Collection[str] = SCORE_NAMES,
    beta: float = 1.0,
    suffix: bool = False,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> tuple[Score, Score, Score, Score]:
    """Return the precision, recall and F score of well-formed spans, and the number of true ones.

    Parameters
    ----------
    {label_pair}
    average : {None, "micro", "macro", "weighted"}, default=None
    {average}
    {f_settings}
    {suffix}
    {span_settings}

    Returns
    -------
    {f_results}

    Examples
    --------
    The second predicted span does not count, since IOB2 must open it with B.

    >>> from zengo.metrics import v1
    >>> y_true = [["B-PER", "O", "B-PER"]]
    >>> y_pred = [["B-PER", "O", "I-PER"]]
    >>> precision, recall, _, _ = v1.precision_recall_fscore_support(y_true, y_pred)
    >>> precision.tolist(), recall.tolist()
    ([1.0], [0.5])
    """
    return sequence_labeling.precision_recall_fscore_support(
        y_true,
        y_pred,
        average=average,
        warn_for=warn_for,
        beta=beta,
        suffix=suffix,
        mode="strict",
        sample_weight=sample_weight,
        zero_division=zero_division,
        scheme=scheme,
    )


@with_shared_entries
def classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    *,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> str | ReportRows:
    """Return each type's scores of well-formed spans and their averages, as a table or a dict.

    Parameters
    ----------
    {label_pair}
    {digits}
    {suffix}
    {output_dict}
    {span_settings}

    Returns
    -------
    {report}

    Examples
    --------
    >>> from zengo.metrics import v1
    >>> y_true = [["B-PER", "O", "B-PER"]]
    >>> y_pred = [["B-PER", "O", "I-PER"]]
    >>> v1.classification_report(y_true, y_pred, output_dict=True)["PER"]["recall"]
    0.5
    """
    return sequence_labeling.classification_report(
        y_true,
        y_pred,
        digits=digits,
        suffix=suffix,
        output_dict=output_dict,
        mode="strict",
        sample_weight=sample_weight,
        zero_division=zero_division,
        scheme=scheme,
    )
