"""`RunCache`: a tokeniser's answers for the runs of characters that it has met."""

from collections.abc import Callable

#: These bound a cache's memory: its entries, and the characters in each.
_MOST_CACHED = 1 << 16
_LONGEST_CACHED = 40


class RunCache(dict[str, str]):
    """What a function gives for each run of characters, worked out when the run is first met."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self._distinct_values: dict[str, str] = {}

    def __missing__(self, run: str) -> str:
        value = self._function(run)
        if len(self) >= _MOST_CACHED:
            self.clear()
            self._distinct_values.clear()
        if len(run) <= _LONGEST_CACHED:
            # Equal values are one object, which then stays in the processor's cache.
            self[run] = self._distinct_values.setdefault(value, value)
        return value
