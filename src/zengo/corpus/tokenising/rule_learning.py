"""Learning from a corpus of tokens how its text was split.

Such a corpus does not show where its text had spaces. So a mark that stands alone between two
words is only weak evidence that it was split off, and one inside a token is strong evidence that
it was not.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from zengo.base.arrays import Array, followers
from zengo.base.strings import Strings
from zengo.corpus.text.characters import WORD_KINDS, is_mark, kinds_of, unspaced_length
from zengo.corpus.text.split_rules import MOST_PIECES, SplitRules, folded

_CLITIC = re.compile(r"n't|'[^\W\d_]{1,6}")
_ELISION = re.compile(r"[^\W\d_]{1,7}'")
_INNER_MARK = re.compile(r"(?<=[a0~])[^a0~ ](?=[a0])")
_PREFIX = re.compile(r"([^a0~ ])_*[a0]")
_SUFFIX = re.compile(r"[a0~]([^a0~ ])$")
_CLAUSE_MARKS = ".,;:!?\"'"
#: Between digits, these have meanings of their own, whatever they do between letters.
_NUMERIC_MARKS = ".,:/"

#: A mark is kept inside words if it is found there this often for each time that it stands alone.
_LEAST_INSIDE_RATIO = 0.2
#: Punctuation is kept on the edge of words only if it is on this share of all tokens, and on this
#: many different ones. Fewer are abbreviations, or slips.
_LEAST_EDGE_SHARE = 0.003
_LEAST_EDGE_TYPES = 5
_MOST_WHOLE = 20_000
_LEAST_UNSPACED_SHARE = 0.3


@dataclass
class Usage:
    """What a corpus does with words and marks. It adds up over the parts of a corpus."""

    words: Counter[str] = field(default_factory=Counter)
    #: Of neighbouring tokens, where there is a mark at or near the place between them.
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: Of marks that stand alone between two words, by whether digits are on both sides.
    alone: Counter[tuple[str, bool]] = field(default_factory=Counter)

    @classmethod
    def of(cls, tokens: Strings, bounds: Array) -> Self:
        distinct, ids = tokens.distinct()
        words = distinct.tolist()
        usage = cls(Counter(dict(zip(words, np.bincount(ids).tolist(), strict=True))))
        marked = np.array([not word.isalnum() for word in words], bool)
        second = followers(bounds)

        near_mark = second[marked[ids[second - 1]] | marked[ids[second]]]
        codes = ids[near_mark - 1].astype(np.int64) * len(words) + ids[near_mark]
        for code, count in zip(*np.unique(codes, return_counts=True), strict=True):
            first, last = divmod(int(code), len(words))
            usage.pairs[words[first], words[last]] = int(count)

        is_single = np.array([len(word) == 1 for word in words], bool)
        inner = second[:-1][np.diff(second) == 1]
        inner = inner[(marked & is_single)[ids[inner]]]
        before = np.array([*kinds_of("".join(word[-1:] or " " for word in words))])[ids[inner - 1]]
        after = np.array([*kinds_of("".join(word[:1] or " " for word in words))])[ids[inner + 1]]
        in_words = np.isin(before, [*WORD_KINDS]) & np.isin(after, [*WORD_KINDS])
        in_digits = (before == "0") & (after == "0")
        for digits, chosen in ((True, in_digits), (False, in_words & ~in_digits)):
            for number, count in Counter(ids[inner[chosen]].tolist()).items():
                usage.alone[kinds_of(words[number]), digits] += count
        return usage

    def add(self, other: "Usage") -> None:
        self.words.update(other.words)
        self.pairs.update(other.pairs)
        self.alone.update(other.alone)

    def is_characters(self) -> bool:
        """Tell whether the tokens are single characters, bar a few slips."""
        single = sum(count for word, count in self.words.items() if len(word) == 1)
        return single > 0.98 * self.words.total()

    def unspaced_word_length(self) -> float:
        """Return the tokens' mean length if they are in a script without spaces, and else 0."""
        lengths = [(unspaced_length(word), count) for word, count in self.words.items()]
        unspaced = sum(length * count for length, count in lengths)
        total = sum(len(word) * count for word, count in self.words.items())
        if unspaced <= _LEAST_UNSPACED_SHARE * total:
            return 0.0
        return round(unspaced / sum(count for length, count in lengths if length), 2)


def learn_rules(usage: Usage) -> SplitRules:
    """Return the rules that split new text as this corpus was split."""
    marked = {word: count for word, count in usage.words.items() if not word.isalnum()}
    clitics, elisions = _clitics(marked)
    plain = {
        word: count
        for word, count in marked.items()
        if "://" not in word and folded(word) not in clitics and folded(word) not in elisions
    }
    in_words, in_numbers = _inner_marks(plain, usage, keep_apostrophe=bool(clitics or elisions))
    prefixes, suffixes = _edge_marks(plain, usage)
    splits_addresses = usage.pairs["http", ":"] > sum("://" in word for word in marked)
    rules = SplitRules(
        in_numbers,
        in_words,
        prefixes,
        suffixes,
        addresses=not splits_addresses,
        clitics=clitics,
        elisions=elisions,
        word_length=usage.unspaced_word_length(),
    )
    return replace(rules, whole=_exceptions(marked, usage, rules))


def _clitics(marked: dict[str, int]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the endings and openings that stand alone more often than they stay on a word."""
    alone, as_ending, as_opening = Counter[str](), Counter[str](), Counter[str]()
    for token, count in marked.items():
        word = folded(token)
        if _CLITIC.fullmatch(word) or _ELISION.fullmatch(word):
            alone[word] += count
        elif "'" in word:
            as_opening[word[: word.index("'") + 1]] += count
            as_ending[word[word.rindex("'") :]] += count
            as_ending["n't"] += count if word.endswith("n't") else 0
    clitics = (x for x, count in alone.items() if _CLITIC.fullmatch(x) and count > as_ending[x])
    elisions = (x for x, count in alone.items() if x.endswith("'") and count > as_opening[x])
    return frozenset(clitics), frozenset(elisions)


def _inner_marks(plain: dict[str, int], usage: Usage, keep_apostrophe: bool) -> tuple[str, str]:
    """Return the marks to keep inside words, and those to keep between digits."""
    inside = Counter[tuple[str, bool]]()
    for word, count in plain.items():
        kinds = kinds_of(word)
        for found in _INNER_MARK.finditer(kinds):
            inside[found[0], kinds[found.start() - 1] == kinds[found.end()] == "0"] += count

    def is_kept(mark: str, digits: bool, by_default: bool) -> bool:
        joined, alone = inside[mark, digits], usage.alone[mark, digits]
        if not joined and alone < 2:
            return by_default
        return joined >= _LEAST_INSIDE_RATIO * alone

    usual = SplitRules()
    marks = sorted({*usual.in_numbers, *(mark for mark, _ in inside)})
    in_words = [mark for mark in marks if is_kept(mark, False, mark in usual.in_words)]
    if keep_apostrophe and "'" not in in_words:  # The lists of clitics then say where to cut.
        in_words.append("'")
    in_numbers = [x for x in marks if is_kept(x, True, x in _NUMERIC_MARKS or x in in_words)]
    return "".join(in_words), "".join(in_numbers)


def _edge_marks(plain: dict[str, int], usage: Usage) -> tuple[str, str]:
    """Return the marks to keep on the front of a word, and those to keep on its end."""
    prefixed, suffixed = dict[str, list[int]](), dict[str, list[int]]()
    for word, count in plain.items():
        kinds = kinds_of(word)
        if kinds[:1] == kinds[-1:]:  # Such as -LRB-, or a word in quotation marks.
            continue
        if found := _PREFIX.match(kinds):
            prefixed.setdefault(found[1], []).append(count)
        if found := _SUFFIX.search(kinds[-2:]):
            suffixed.setdefault(found[1], []).append(count)

    before_word, after_word = Counter[str](), Counter[str]()
    for (first, second), count in usage.pairs.items():
        if len(first) == 1 and not is_mark(kinds_of(second[:1])):
            before_word[kinds_of(first)] += count
        if len(second) == 1 and not is_mark(kinds_of(first[-1:])):
            after_word[kinds_of(second)] += count

    def kept(attached: dict[str, list[int]], alone: Counter[str]) -> str:
        marks = []
        for mark, counts in sorted(attached.items()):
            is_clause_mark = mark in _CLAUSE_MARKS or _is_bracket(mark)
            is_common = sum(counts) >= _LEAST_EDGE_SHARE * usage.words.total()
            is_varied = len(counts) >= _LEAST_EDGE_TYPES
            if sum(counts) > alone[mark] and (not is_clause_mark or (is_common and is_varied)):
                marks.append(mark)
        return "".join(marks)

    return kept(prefixed, before_word), kept(suffixed, after_word)


def _is_bracket(mark: str) -> bool:
    return unicodedata.category(mark) in ("Ps", "Pe", "Pi", "Pf")


def _exceptions(marked: dict[str, int], usage: Usage, rules: SplitRules) -> frozenset[str]:
    """Return the tokens that the rules would split, and that the corpus more often has whole."""
    kept: list[str] = []
    for word, count in sorted(marked.items(), key=lambda entry: (-entry[1], entry[0])):
        if len(word.split()) != 1 or len(kept) == _MOST_WHOLE:
            continue
        pieces = [word[start:end] for start, end in rules.pieces(word)]
        if not 1 < len(pieces) <= MOST_PIECES:
            continue
        split = min(usage.pairs[pair] for pair in pairwise(pieces))
        if word.endswith("."):  # Any word may end a sentence, though it never did in the corpus.
            split = max(split, usage.words[word[:-1]])
        if count > split:
            kept.append(word)
    return frozenset(kept)
