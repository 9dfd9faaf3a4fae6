"""conlleval's rules for where spans open and close, as seqeval's default mode applies them.

On span labels these find what `zengo.spans.tags.Tags.spans` finds. They stand apart from it because
they also take stray labels, such as [PAD], whose first letter seqeval reads as a prefix. With those
a span can close that never opened; it then starts where the last one did.
"""

from itertools import product

import numpy as np

from zengo.base.arrays import Array
from zengo.spans.span import Spans

_OTHER_PREFIX = "?"
#: The prefixes that the rules tell apart.
_PREFIXES = ["O", "B", "I", "E", "S", ".", _OTHER_PREFIX]


def _closes_span(previous: str, prefix: str, type_changes: bool) -> bool:
    """Tell whether a span closes between two tokens with these prefixes."""
    by_prefix = previous in "ES" or (previous in "BI" and prefix in "BSO")
    return by_prefix or (type_changes and previous not in "O.")


def _opens_span(previous: str, prefix: str, type_changes: bool) -> bool:
    """Tell whether a span opens between two tokens with these prefixes."""
    by_prefix = prefix in "BS" or (previous in "ESO" and prefix in "EI")
    return by_prefix or (type_changes and prefix not in "O.")


#: The two rules as flat tables, with an entry for each combination of their arguments.
_CASES = list(product(_PREFIXES, _PREFIXES, (False, True)))
_CLOSES = np.array([_closes_span(*case) for case in _CASES])
_OPENS = np.array([_opens_span(*case) for case in _CASES])


def prefix_codes(prefixes: list[str]) -> Array:
    """Return the number by which `conlleval_spans` knows each of these prefixes."""
    known = [prefix if prefix in _PREFIXES else _OTHER_PREFIX for prefix in prefixes]
    return np.array([_PREFIXES.index(prefix) for prefix in known], np.uint8)


def conlleval_spans(codes: Array, type_ids: Array) -> Spans:
    """Return the spans of tokens with these prefix codes and types. The last must be an O."""
    # Rolling puts that O before the first token.
    prefix_pairs = len(_PREFIXES) * np.roll(codes, 1) + codes
    type_changes = np.roll(type_ids, 1) != type_ids
    cases = 2 * prefix_pairs + type_changes  # Each token's index in `_CASES`.

    ends = np.flatnonzero(_CLOSES.take(cases))
    last_tokens = ends - 1
    opens = _OPENS.take(cases)
    # Each span starts at the latest opening, or at 0 if there has been none.
    openings = np.append(0, np.flatnonzero(opens))
    openings_so_far = opens.cumsum(dtype=np.int32)
    starts = openings.take(openings_so_far.take(last_tokens))
    return Spans(starts, ends, type_ids.take(last_tokens))
