"""The one line that says what was read."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from zengo.base.arrays import Array
from zengo.base.errors import InputError, LeftOutWarning
from zengo.corpus.detect.roles import OTHER_LABELS
from zengo.corpus.formats.base import Format
from zengo.corpus.parsed_chunk import UNANNOTATED
from zengo.corpus.tokenising.tabulating import Loss
from zengo.spans.scheme import Evidence

#: Each summary is logged here at the level INFO, and the commands print it.
LOGGER = logging.getLogger("zengo.reading")
_MOST_NAMED = 4
#: Nothing that a user annotated is lost with these.
_HARMLESS = "title line", "comment", "merged answer", "empty token", "empty file"


class SpanWarning(UserWarning):
    """A span cannot be learnt, because labels on tokens cannot show it."""


@dataclass
class ReadSummary:
    """What some files were read as. It grows as they are read."""

    name: str
    descriptions: dict[str, None] = field(default_factory=dict)
    columns_left_out: dict[str, None] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    sentences: int = 0
    #: None if the texts were never split.
    tokens: int | None = 0
    #: What the labels are, in words.
    labels: str | None = None
    losses: list[Loss] = field(default_factory=list)

    def add_file(self, reader: Format) -> None:
        self.descriptions[reader.description] = None
        self.columns_left_out |= dict.fromkeys(reader.left_out)

    def add_bounds(self, bounds: Array) -> None:
        """Count some more sentences and their tokens."""
        self.sentences += int((bounds[1:] > bounds[:-1]).sum())
        self.tokens = (self.tokens or 0) + int(bounds[-1])

    def name_labels(self, evidence: Evidence, scheme: str) -> None:
        try:
            chosen = evidence.scheme(scheme)
        except InputError:  # Whoever uses the labels will say what is wrong with them.
            self.labels = "labels in no one scheme"
        else:
            self.labels = "plain labels" if chosen is None else f"{chosen} spans"

    def __str__(self) -> str:
        parts = [" and as ".join(_some(self.descriptions)) or "nothing"]
        parts += [self.labels] if self.labels else []
        tokens = "" if self.tokens is None else f", {counted(self.tokens, 'token')}"
        parts.append(counted(self.sentences, "sentence") + tokens)
        left_out = [
            *_some(self.columns_left_out),
            *(counted(n, x) for x, n in self.left_out.items()),
        ]
        if left_out:
            parts.append(f"left out {', '.join(left_out)}")
        if self.losses:
            parts.append(f"{counted(len(self.losses), 'span')} that tokens' labels cannot show")
        return f"read {self.name} as {'; '.join(parts)}"

    def announce(self) -> None:
        """Log the summary, and warn of any annotation that it says was left out."""
        LOGGER.info("%s", self)
        left_out = [column for column in self.columns_left_out if OTHER_LABELS in column]
        left_out += [counted(n, x) for x, n in self.left_out.items() if x not in _HARMLESS]
        if left_out:
            warnings.warn(
                LeftOutWarning(f"{self.name or 'the data'}: left out {', '.join(left_out)}"),
                stacklevel=3,
            )

    def warn_of_losses(self) -> None:
        if self.losses:
            more = f", like {len(self.losses) - 1:,} more" if len(self.losses) > 1 else ""
            warnings.warn(SpanWarning(f"{self.losses[0]}, and is not learnt{more}"), stacklevel=3)


def counted(count: int, name: str) -> str:
    return f"{count:,} {name}" + ("" if count == 1 else "s")


def _some(names: Iterable[str]) -> list[str]:
    names = list(names)
    if len(names) <= _MOST_NAMED:
        return names
    return [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]


def require_tokens(summary: ReadSummary) -> None:
    if summary.tokens:
        return
    unused = [
        counted(count, name) for name, count in summary.left_out.items() if name != "empty file"
    ]
    if not unused:
        raise InputError(f"{summary.name}: the file has no tokens")
    message = f"there are no labelled sentences, only {', '.join(unused)}"
    if UNANNOTATED in summary.left_out:
        message += "; if the labels have an unusual key, name it with --column"
    raise InputError(f"{summary.name or 'the data'}: {message}")
