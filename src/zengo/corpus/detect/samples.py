"""Taking a sample of a file's lines, and measuring how much of it passes a test."""

from collections.abc import Iterable, Sequence

#: A share of a sample that leaves room only for slips and oddities.
NEARLY_ALL = 0.9
#: With fewer rows than this, how many different values a column has may be mere chance.
ENOUGH_ROWS = 20
_SPREAD_LINES = 500


def share(tests: Iterable[object]) -> float:
    """Return the fraction of the tests that hold, which is 0 if there are none."""
    results = [bool(test) for test in tests]
    return sum(results) / max(len(results), 1)


def most(tests: Iterable[object]) -> bool:
    """Tell whether more than half of the tests hold."""
    return share(tests) > 0.5


def at_least_half(tests: Iterable[object]) -> bool:
    """Tell whether half of the tests hold, or more."""
    return share(tests) >= 0.5


def spread_sample(lines: Sequence[str]) -> list[str]:
    """Return lines from all through a list, since a file may be sorted."""
    return list(lines[:: len(lines) // _SPREAD_LINES + 1])
