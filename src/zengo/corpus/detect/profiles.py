"""What the values in one column look like."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby, pairwise

from zengo.base.lazy import lazy
from zengo.corpus.detect.dialects import share
from zengo.corpus.text.characters import unspaced_length
from zengo.spans.scheme import GROBID_LABEL, OUTSIDE, is_io

SPAN_LABEL = re.compile(r"O|[BIESLUM]-.+")
_COUNTER = re.compile(r"\d{1,12}([-.]\d{1,12})?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_HAS_DIGIT = re.compile(r".*\d.*")
#: A list as Python, NumPy or JSON writes one, or a tuple.
_LIST = re.compile(r"""(\[|array\(\[).*[\])]|\((['"].*|-?\d+,.*)\)""", re.DOTALL)
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,6}(-[a-z]+)*:.+", re.DOTALL)
_FEW_ROWS = 500
PLACEHOLDERS = "_", "-", "--", "*", "-X-", ""
#: In fewer rows than this, an ordinary column may have only one value by chance.
_LEAST_CONSTANT_ROWS = 20
#: The commonest types of syntactic chunk, in the English and the German CoNLL data.
_PHRASES = frozenset(["NP", "VP", "PP", "NC", "VC", "PC"])


@dataclass(eq=False)
class Column:
    """A sample of a column. `opens` marks the rows that come after a blank line, and the first."""

    number: int
    name: str
    values: list[str]
    opens: list[bool]
    #: Whether it has one value through the whole head of the file, of which this is a part.
    has_one_value: bool

    def __str__(self) -> str:
        return f"column {self.number + 1}" + (f" ({self.name})" if self.name else "")

    @lazy
    def counts(self) -> Counter[str]:
        return Counter(self.values)

    @property
    def distinct(self) -> int:
        return len(self.counts)

    def share_of(self, wanted: Collection[str]) -> float:
        found = sum(count for value, count in self.counts.items() if value in wanted)
        return found / max(len(self.values), 1)

    def share_matching(self, pattern: re.Pattern[str]) -> float:
        return self.share_of({value for value in self.counts if pattern.fullmatch(value)})

    def agreement(self, other: "Column") -> float:
        pairs = zip(self.values, other.values, strict=True)
        return share(ours.lower() == theirs.lower() for ours, theirs in pairs)

    def kappa(self, other: "Column") -> float:
        """Return Cohen's kappa: how far the columns agree beyond chance."""
        rows = max(len(self.values), 1)
        chance = sum(n * other.counts[value] for value, n in self.counts.items()) / rows**2
        observed = share(a == b for a, b in zip(self.values, other.values, strict=True))
        return 1.0 if chance == 1 else (observed - chance) / (1 - chance)

    @lazy
    def is_constant(self) -> bool:
        enough = len(self.values) >= _LEAST_CONSTANT_ROWS
        return self.has_one_value and (enough or self.share_of(PLACEHOLDERS) == 1)

    @lazy
    def is_numeric(self) -> bool:
        return self.share_matching(_NUMBER) > 0.9

    @lazy
    def has_span_labels(self) -> bool:
        """Whether it holds labels such as B-PER, or O alone."""
        if self.counts.keys() == {OUTSIDE}:
            return True
        if self.share_matching(GROBID_LABEL) > 0.9:
            return True
        typed = any(value != OUTSIDE and SPAN_LABEL.fullmatch(value) for value in self.counts)
        # A mark such as "?" or "_" may stand for a label on any number of tokens.
        marks = self.share_of({x for x in self.counts if not any(map(str.isalnum, x))})
        return typed and self.share_matching(SPAN_LABEL) > 0.5 * (1 - marks)

    @lazy
    def has_io_labels(self) -> bool:
        return is_io(self.counts)

    @lazy
    def has_bare_prefixes(self) -> bool:
        """Whether it holds B, I, O and the like, with no types."""
        return "B" in self.counts and self.share_of({*"BIOESMLU"}) == 1

    @lazy
    def has_chunks(self) -> bool:
        """Whether its spans are syntactic chunks, which often stand beside the labels."""
        phrases = {value for value in self.counts if value[2:] in _PHRASES}
        return self.has_span_labels and self.share_of(phrases) > 0.3

    @lazy
    def span_types(self) -> set[str]:
        return {re.sub(r"^[BIESLUM]-", "", value) for value in self.counts} - {OUTSIDE}

    @lazy
    def has_tag_shape(self) -> bool:
        """Whether most values are written as tags are, in capitals."""
        return self.share_of({value for value in self.counts if value.isupper()}) > 0.6

    @lazy
    def counts_up(self) -> bool:
        """Whether it numbers the tokens, or gives their offsets."""
        if self.share_matching(_COUNTER) < 1:
            return False
        numbers = [[*map(int, re.split("[-.]", value))] for value in self.values]
        steps = [
            after > before or (after == numbers[0] and after[0] <= 1 and after != before)
            for (before, after), opens in zip(pairwise(numbers), self.opens[1:], strict=True)
            if not opens
        ]
        if not steps:
            return self.share_of(("0", "1")) == 1
        return share(steps) >= 0.9 or self._numbers_short_sentences()

    def _numbers_short_sentences(self) -> bool:
        """Tell whether it goes as 1, 2, 1, 1, 2, where it alone can part the sentences."""
        first = self.values[0]
        restarts = any(a != first and b == first for a, b in pairwise(self.values))
        # Flags, and labels that are numbers, may also go 0, 1, 2, 0, 0.
        is_no_flag = first == "1" or (first == "0" and self.distinct > 3)
        return sum(self.opens) == 1 and restarts and is_no_flag and self._steps_by_one()

    def _steps_by_one(self) -> bool:
        """Tell whether each value is one more than the last, or else the first again."""
        return all(
            after == self.values[0] or (before.isdecimal() and after == str(int(before) + 1))
            for before, after in pairwise(self.values)
        )

    @lazy
    def first_position(self) -> str | None:
        """The number that it gives each sentence's first token, if it counts 1, 2, 3."""
        if not self.values or self.values[0] not in ("0", "1") or not self.counts_up:
            return None
        return self.values[0] if self._steps_by_one() else None

    @lazy
    def is_key(self) -> bool:
        """Whether it keeps one value through each run of rows, as a sentence's number does."""
        runs = sum(1 for _ in groupby(self.values))
        if self.has_labels or runs < 2 or 2 * runs > len(self.values):
            return False
        # A sentence's number may come again in the next document.
        return runs == self.distinct or self.share_matching(_HAS_DIGIT) == 1

    @lazy
    def has_ids(self) -> bool:
        return self.share_matching(_HAS_DIGIT) == 1

    @lazy
    def has_single_characters(self) -> bool:
        """Whether it holds letters or residues, which are few even if they are the tokens."""
        return all(len(value) == 1 for value in self.counts)

    @lazy
    def has_measures(self) -> bool:
        """Whether it holds offsets or scores, which are never labels."""
        is_fractional = self.is_numeric and any("." in value for value in self.counts)
        return is_fractional or (self.counts_up and self.distinct > 5)

    @lazy
    def has_sentences(self) -> bool:
        return are_sentences(self.values[:_FEW_ROWS])

    @lazy
    def has_lists(self) -> bool:
        return share(map(is_list, filter(None, self.values[:_FEW_ROWS]))) > 0.5

    @property
    def has_labels(self) -> bool:
        return self.has_span_labels or self.has_io_labels


def is_list(cell: str) -> bool:
    """Tell whether a cell is written as a list."""
    return _LIST.fullmatch(cell) is not None


def are_sentences(cells: list[str]) -> bool:
    return share(" " in x or is_list(x) or unspaced_length(x) > 7 for x in cells) > 0.5


def has_language_prefixes(column: Column) -> bool:
    """Tell whether every token starts with a language's code, as in WikiANN's "en:Paris"."""
    return column.distinct > 1 and column.share_matching(_LANGUAGE_PREFIX) == 1
