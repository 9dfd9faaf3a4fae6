"""The entries that several of the metrics' docstrings share, written once."""

from zengo.base.options import with_docstring_entries

#: A decorator that puts each text in place of a docstring's line `{name}`.
with_shared_entries = with_docstring_entries(
    label_pair="""\
y_true : list of list of str
    The right labels of each sequence.
y_pred : list of list of str
    The predicted labels, with the same lengths.""",
    average="""\
    How the span types' scores are averaged. "micro" pools their counts, "macro" takes their
    mean, and "weighted" weighs each by its number of true spans. None gives each type's score,
    in the sorted order of the types that occur on either side.""",
    f_settings="""\
warn_for : collection of {"precision", "recall", "f-score"}, default=all three
    The scores that give a warning when they have nothing to count.
beta : float, default=1.0
    How many times as much recall counts as precision in the F score.""",
    f_results="""\
precision, recall, f_score : float, or ndarray of shape (n_types,)
    The scores. They are arrays if `average` is None.
support : int, or ndarray of shape (n_types,)
    The number of true spans. With `sample_weight` it may be a fraction.""",
    suffix="""\
suffix : bool, default=False
    Whether labels are spelt as PER-B, and not as B-PER.""",
    delimiter="""\
delimiter : str, default="-"
    What stands between a label's prefix and its type. An underscore is always accepted too.""",
    mode="""\
mode : {None, "strict"}, default=None
    By default every label but O is in a span, as in conlleval, and a label such as [PAD] gives
    a warning. In strict mode only well-formed spans count, and such a label is an error.""",
    span_settings="""\
sample_weight : array-like of shape (n_sequences,), default=None
    What each sequence's spans count for. By default it is 1.
zero_division : {"warn", 0, 1}, default="warn"
    The value of a score that has nothing to count. "warn" gives 0, and an
    `UndefinedMetricWarning`.
scheme : str, default=None
    The scheme of strict mode, such as `IOB2`. seqeval's classes are accepted too. By default
    it is the one that `y_true` fits best.""",
    digits="""\
digits : int, default=2
    The number of decimal places in the table.""",
    output_dict="""\
output_dict : bool, default=False
    Whether to return a dict of plain numbers, and not a table.""",
    report="""\
str or dict
    A row for each type, and then "micro avg", "macro avg" and "weighted avg". Each has
    "precision", "recall", "f1-score" and "support".""",
)
