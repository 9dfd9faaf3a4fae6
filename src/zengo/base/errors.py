"""The errors that mean a user's mistake, which the command line prints as one line."""

_CONTROL_CODES = [*range(0x20), *range(0x7F, 0xA0)]
_ESCAPES = {code: repr(chr(code))[1:-1] for code in _CONTROL_CODES}


class InputError(ValueError):
    """Data, a file or a setting cannot be used. The message names the place and the cause.

    Examples
    --------
    >>> import zengo
    >>> try:
    ...     zengo.Tagger().fit([["Anna", "sleeps"]], [["B-PER"]])
    ... except zengo.InputError as error:
    ...     print(error)
    sequence 0 has 2 tokens but 1 labels
    """

    def __str__(self) -> str:
        # A message may quote a file, whose control codes must not reach a terminal.
        return super().__str__().translate(_ESCAPES)


class NotFittedError(InputError):
    """A model was used before it was trained."""


class NoPathError(InputError):
    """Every path is forbidden, so there is nothing to decode and no distribution to query.

    Parameters
    ----------
    sequence : int
        The number, within its batch, of the first sequence that has no path.

    Examples
    --------
    >>> import math
    >>> import zengo
    >>> try:
    ...     zengo.Chain([[-math.inf]], [[0.0]]).best()
    ... except zengo.NoPathError as error:
    ...     print(error.sequence)
    0
    """

    def __init__(self, sequence: int) -> None:
        super().__init__(sequence)
        self.sequence = sequence

    def __str__(self) -> str:
        return f"sequence {self.sequence} has no path: every one has a score of -inf"


class TooWideError(InputError):
    """Exact inference on a factor graph would need more memory than its limit.

    Examples
    --------
    >>> import itertools
    >>> import numpy as np
    >>> import zengo
    >>> pairs = itertools.combinations(range(50), 2)
    >>> graph = zengo.FactorGraph([2] * 50, [(pair, np.eye(2) / 50) for pair in pairs])
    >>> try:
    ...     marginals = graph.marginals()
    ... except zengo.TooWideError:
    ...     marginals = graph.approximate().marginals()
    """


class MissingExtraError(ImportError):
    """A feature needs an optional library that is not installed."""


class LeftOutWarning(UserWarning):
    """Part of a file's annotation was not read, such as its skipped tasks.

    Examples
    --------
    >>> import warnings
    >>> import zengo
    >>> with warnings.catch_warnings(action="ignore", category=zengo.LeftOutWarning):
    ...     corpus = zengo.read([{"tokens": ["Oslo"], "labels": ["B-LOC"]}, {"tokens": ["Lima"]}])
    >>> len(corpus)
    1
    """
