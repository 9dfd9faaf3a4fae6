"""What the values in one column look like."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import groupby, pairwise

from zengo.base.lazy import lazy
from zengo.corpus.detect.samples import ENOUGH_ROWS, NEARLY_ALL, most, share
from zengo.corpus.text.characters import unspaced_length
from zengo.spans.scheme import GROBID_LABEL, OUTSIDE
from zengo.spans.scheme_detection import is_io

SPAN_LABEL = re.compile(r"O|[BIESLUM]-.+")
_SPAN_PREFIX = re.compile(r"^[BIESLUM]-")
_BARE_PREFIXES = frozenset("BIOESMLU")
#: What corpora write where a column has no value.
_PLACEHOLDERS = "_", "-", "--", "*", "-X-", ""
#: A token's number, which may be like CoNLL-U's 1-2 or 1.1.
_COUNTER = re.compile(r"\d{1,12}([-.]\d{1,12})?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_HAS_DIGIT = re.compile(r".*\d.*")
#: A list as Python, NumPy or JSON writes one, or a tuple.
_LIST = re.compile(r"""(\[|array\(\[).*[\])]|\((['"].*|-?\d+,.*)\)""", re.DOTALL)
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,6}(-[a-z]+)*:.+", re.DOTALL)
#: The commonest types of syntactic chunk, in the English and the German CoNLL data, and the least
#: share of the tokens that they cover.
_PHRASE_TYPES = frozenset(["NP", "VP", "PP", "NC", "VC", "PC"])
_LEAST_PHRASE_SHARE = 0.3
#: Tags are in capitals, but those of punctuation have no letters at all.
_LEAST_CAPITALS_SHARE = 0.6
#: Flags have no more different numbers than this, and labels that seem to count up than that.
_MOST_FLAG_VALUES = 3
_MOST_COUNTING_LABELS = 5
#: In a script without spaces, anything longer is more than a word.
_LONGEST_UNSPACED_WORD = 7
#: Cells may be long, so fewer are looked at to find texts and lists.
_SAMPLE_CELLS = 500


@dataclass(eq=False)
class Column:
    """A sample of one column of a delimited file."""

    #: Its place, from 0, and its name in the header, which is empty if there is none.
    number: int
    name: str
    values: list[str]
    #: Marks the rows that come after a blank line, and the first.
    opens_sentence: list[bool]
    #: Whether it has one value through the whole head of the file, and not only in the sample.
    has_one_value: bool

    def __str__(self) -> str:
        return f"column {self.number + 1}" + (f" ({self.name})" if self.name else "")

    def is_called(self, wanted: str) -> bool:
        """Tell whether this is its name, in any case, or its number from 1."""
        return wanted.lower() in (self.name.lower(), str(self.number + 1))

    @lazy
    def counts(self) -> Counter[str]:
        """How often it has each value."""
        return Counter(self.values)

    @property
    def distinct_count(self) -> int:
        """The number of different values."""
        return len(self.counts)

    def share_where(self, test: Callable[[str], object]) -> float:
        """Return the fraction of the rows whose value passes a test."""
        passing = sum(count for value, count in self.counts.items() if test(value))
        return passing / max(len(self.values), 1)

    def share_of(self, wanted: Collection[str]) -> float:
        """Return the fraction of the rows that have one of these values."""
        return self.share_where(wanted.__contains__)

    def is_mostly(self, wanted: Collection[str]) -> bool:
        """Tell whether more than half of the rows have one of these values."""
        return self.share_of(wanted) > 0.5

    def agreement(self, other: "Column") -> float:
        """Return the fraction of the rows in which another column has the same, in any case."""
        pairs = zip(self.values, other.values, strict=True)
        return share(ours.lower() == theirs.lower() for ours, theirs in pairs)

    def kappa(self, other: "Column") -> float:
        """Return Cohen's kappa: how far the columns agree beyond chance."""
        rows = max(len(self.values), 1)
        by_chance = sum(n * other.counts[value] for value, n in self.counts.items()) / rows**2
        pairs = zip(self.values, other.values, strict=True)
        observed = share(ours == theirs for ours, theirs in pairs)
        return 1.0 if by_chance == 1 else (observed - by_chance) / (1 - by_chance)

    # Labels and tags.

    @property
    def has_labels(self) -> bool:
        """Whether it marks spans, with prefixes or without."""
        return self.has_span_labels or self.has_io_labels

    @lazy
    def has_span_labels(self) -> bool:
        """Whether it holds labels such as B-PER, or O alone."""
        if self.counts.keys() == {OUTSIDE}:
            return True
        if self.share_where(GROBID_LABEL.fullmatch) > NEARLY_ALL:
            return True
        has_types = any(value != OUTSIDE and SPAN_LABEL.fullmatch(value) for value in self.counts)
        # A mark such as "?" or "_" may stand for a label on any number of tokens.
        marks = self.share_where(lambda value: not has_alphanumeric(value))
        return has_types and self.share_where(SPAN_LABEL.fullmatch) > (1 - marks) / 2

    @lazy
    def has_io_labels(self) -> bool:
        """Whether it holds O and types that have no prefixes, such as PER."""
        return is_io(self.counts)

    @lazy
    def has_bare_prefixes(self) -> bool:
        """Whether it holds B, I, O and the like, with no types."""
        return "B" in self.counts and self.share_of(_BARE_PREFIXES) == 1

    @lazy
    def has_phrase_chunks(self) -> bool:
        """Whether its spans are syntactic chunks, which often stand beside the labels."""
        phrases = self.share_where(lambda label: label[len("B-") :] in _PHRASE_TYPES)
        return self.has_span_labels and phrases > _LEAST_PHRASE_SHARE

    @lazy
    def span_types(self) -> set[str]:
        """Its values without their prefixes, and without O."""
        return {_SPAN_PREFIX.sub("", value) for value in self.counts} - {OUTSIDE}

    @lazy
    def has_tag_shape(self) -> bool:
        """Whether most values are written as tags are, in capitals."""
        return self.share_where(str.isupper) > _LEAST_CAPITALS_SHARE

    # Numbers and ids.

    @lazy
    def is_numeric(self) -> bool:
        """Whether nearly all its values are numbers."""
        return self.share_where(_NUMBER.fullmatch) > NEARLY_ALL

    @lazy
    def has_ids(self) -> bool:
        """Whether every value has a digit in it, as "s1_t7" has."""
        return self.share_where(_HAS_DIGIT.fullmatch) == 1

    @lazy
    def counts_up(self) -> bool:
        """Whether it numbers the tokens, or gives their offsets."""
        if self.share_where(_COUNTER.fullmatch) < 1:
            return False
        numbers = [[int(n) for n in re.split("[-.]", value)] for value in self.values]
        first = numbers[0]
        may_restart = first[0] <= 1
        steps = []
        for (before, after), opens in zip(pairwise(numbers), self.opens_sentence[1:], strict=True):
            if not opens:
                restarts = may_restart and after == first and after != before
                steps.append(after > before or restarts)
        if not steps:  # Each sentence has one token.
            return self.share_of(("0", "1")) == 1
        return share(steps) >= NEARLY_ALL or self._numbers_short_sentences()

    @lazy
    def first_position(self) -> str | None:
        """The number that it gives each sentence's first token, if it counts 1, 2, 3."""
        if not self.values or self.values[0] not in ("0", "1") or not self.counts_up:
            return None
        return self.values[0] if self._steps_by_one() else None

    @lazy
    def is_key(self) -> bool:
        """Whether it keeps one value through each run of rows, as a sentence's number does."""
        run_count = sum(1 for _ in groupby(self.values))
        if self.has_labels or run_count < 2 or 2 * run_count > len(self.values):
            return False
        # A sentence's number may come again in the next document.
        return run_count == self.distinct_count or self.has_ids

    @lazy
    def has_measures(self) -> bool:
        """Whether it holds offsets or scores, which are never labels."""
        is_fractional = self.is_numeric and any("." in value for value in self.counts)
        return is_fractional or (self.counts_up and self.distinct_count > _MOST_COUNTING_LABELS)

    def _numbers_short_sentences(self) -> bool:
        """Tell whether it goes as 1, 2, 1, 1, 2, where it alone can part the sentences."""
        first = self.values[0]
        has_no_blank_lines = sum(self.opens_sentence) == 1
        restarts = any(
            before != first and after == first for before, after in pairwise(self.values)
        )
        # Flags, and labels that are numbers, may also go 0, 1, 2, 0, 0.
        is_no_flag = first == "1" or (first == "0" and self.distinct_count > _MOST_FLAG_VALUES)
        return has_no_blank_lines and restarts and is_no_flag and self._steps_by_one()

    def _steps_by_one(self) -> bool:
        """Tell whether each value is one more than the last, or else the first again."""
        return all(
            after == self.values[0] or (before.isdecimal() and after == str(int(before) + 1))
            for before, after in pairwise(self.values)
        )

    # Words, texts and filler.

    @lazy
    def has_single_characters(self) -> bool:
        """Whether it holds letters or residues, which are few even if they are the tokens."""
        return all(len(value) == 1 for value in self.counts)

    @property
    def has_language_prefixes(self) -> bool:
        """Whether every token starts with a language's code, as in WikiANN's "en:Paris"."""
        return self.distinct_count > 1 and self.share_where(_LANGUAGE_PREFIX.fullmatch) == 1

    @lazy
    def has_sentences(self) -> bool:
        """Whether most cells hold several tokens, as a text or as a list."""
        return are_sentences(self.values[:_SAMPLE_CELLS])

    @lazy
    def has_lists(self) -> bool:
        """Whether most of the cells that are filled are written as lists."""
        return most(is_list(cell) for cell in self.values[:_SAMPLE_CELLS] if cell)

    @property
    def has_only_placeholders(self) -> bool:
        """Whether every value only stands for the lack of one, as "_" does."""
        return self.share_of(_PLACEHOLDERS) == 1

    @lazy
    def is_constant(self) -> bool:
        """Whether it has one value, and not by chance."""
        is_long_enough = len(self.values) >= ENOUGH_ROWS
        return self.has_one_value and (is_long_enough or self.has_only_placeholders)


def has_alphanumeric(value: str) -> bool:
    """Tell whether a value has a letter or a digit in it, and so is no mere mark."""
    return any(map(str.isalnum, value))


def is_list(cell: str) -> bool:
    """Tell whether a cell is written as a list."""
    return _LIST.fullmatch(cell) is not None


def are_sentences(cells: list[str]) -> bool:
    """Tell whether most cells hold several tokens, as a text or as a list."""
    return most(
        _has_spaced_words(cell) or is_list(cell) or unspaced_length(cell) > _LONGEST_UNSPACED_WORD
        for cell in cells
    )


def _has_spaced_words(cell: str) -> bool:
    """Tell whether a cell has a space. One of another kind counts only if there are letters too.

    A number such as "1 000 000" is one token, whose groups are parted by no-break spaces.
    """
    return " " in cell or (len(cell.split()) > 1 and any(map(str.isalpha, cell)))
