"""The one line that says what was read."""

import logging
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from zengo.base.arrays import Array
from zengo.base.errors import InputError, LeftOutWarning
from zengo.corpus.detect.roles.inputs import OTHER_LABELS
from zengo.corpus.formats.base import Format
from zengo.corpus.parsed_chunk import UNANNOTATED
from zengo.spans.scheme_detection import SchemeEvidence

#: Each summary is logged here at the level INFO, and the commands print it.
LOGGER = logging.getLogger("zengo.reading")
EMPTY_FILE = "empty file"
#: Nothing that a user annotated is lost when these are left out.
_HARMLESS = "title line", "comment", "merged answer", "empty token", EMPTY_FILE
_MOST_NAMED = 4


class SpanWarning(UserWarning):
    """A span cannot be learnt, because labels on tokens cannot show it."""


@dataclass
class ReadSummary:
    """What some files were read as. It grows as they are read."""

    #: What messages call the files. It is empty for sentences that were passed in Python.
    name: str
    #: These two are sets that keep their order: what each reader said, and what it left out.
    descriptions: dict[str, None] = field(default_factory=dict)
    columns_left_out: dict[str, None] = field(default_factory=dict)
    #: How many things of each other kind were left out, each named in the singular.
    left_out: Counter[str] = field(default_factory=Counter)
    sentences: int = 0
    #: None if the texts were never split.
    tokens: int | None = 0
    #: What the labels are, in words.
    labels: str | None = None
    #: A description of each span that labels on tokens cannot show.
    lost_spans: list[str] = field(default_factory=list)

    def add_file(self, reader: Format) -> None:
        """Note how one more file is read."""
        self.descriptions[reader.description] = None
        self.columns_left_out |= dict.fromkeys(reader.left_out)

    def add_bounds(self, bounds: Array) -> None:
        """Count some more sentences and their tokens."""
        self.sentences += int((bounds[1:] > bounds[:-1]).sum())
        self.tokens = (self.tokens or 0) + int(bounds[-1])

    def name_labels(self, evidence: SchemeEvidence, scheme: str) -> None:
        """Say which scheme the labels are in. `scheme` is the user's option of that name."""
        try:
            self.labels = describe_scheme(evidence.choose_scheme(scheme))
        except InputError:  # Whoever uses the labels will say what is wrong with them.
            self.labels = "labels in no one scheme"

    def __str__(self) -> str:
        clauses = [" and as ".join(_first_few(self.descriptions)) or "nothing"]
        if self.labels:
            clauses.append(self.labels)
        size = counted(self.sentences, "sentence")
        if self.tokens is not None:
            size += f", {counted(self.tokens, 'token')}"
        clauses.append(size)
        left_out = _first_few(self.columns_left_out) + _counts_left_out(self)
        if left_out:
            clauses.append(f"left out {', '.join(left_out)}")
        if self.lost_spans:
            spans = counted(len(self.lost_spans), "span")
            clauses.append(f"{spans} that tokens' labels cannot show")
        return f"read {self.name} as {'; '.join(clauses)}"

    def announce(self) -> None:
        """Log the summary, and warn of any annotation that it says was left out."""
        LOGGER.info("%s", self)
        left_out = [column for column in self.columns_left_out if OTHER_LABELS in column]
        left_out += _counts_left_out(self, but=_HARMLESS)
        if left_out:
            message = f"{self.name or 'the data'}: left out {', '.join(left_out)}"
            warnings.warn(LeftOutWarning(message), stacklevel=3)

    def warn_of_lost_spans(self) -> None:
        """Warn once of all the spans that cannot be learnt."""
        if not self.lost_spans:
            return
        first, *others = self.lost_spans
        message = f"{first}, and is not learnt"
        if others:
            message += f", like {len(others):,} more"
        warnings.warn(SpanWarning(message), stacklevel=3)


def require_tokens(summary: ReadSummary) -> None:
    """Refuse a corpus of which nothing is left, and say what was in it."""
    if summary.tokens:
        return
    unused = _counts_left_out(summary, but=(EMPTY_FILE,))
    if not unused:
        raise InputError(f"{summary.name}: the file has no tokens")
    message = f"there are no labelled sentences, only {', '.join(unused)}"
    if UNANNOTATED in summary.left_out:
        message += "; if the labels have an unusual key, name it with --column"
    raise InputError(f"{summary.name or 'the data'}: {message}")


def describe_scheme(scheme: str | None) -> str:
    """Return what the summary calls labels in this scheme, or in none."""
    return "plain labels" if scheme is None else f"{scheme} spans"


def counted(count: int, name: str) -> str:
    """Return a number with the name of what it counts, in the plural unless it is 1."""
    return f"1 {name}" if count == 1 else f"{count:,} {name}s"


def _counts_left_out(summary: ReadSummary, but: tuple[str, ...] = ()) -> list[str]:
    return [counted(count, name) for name, count in summary.left_out.items() if name not in but]


def _first_few(names: Iterable[str]) -> list[str]:
    names = list(names)
    if len(names) <= _MOST_NAMED:
        return names
    shown = names[: _MOST_NAMED - 1]
    return [*shown, f"{len(names) - len(shown)} more"]
