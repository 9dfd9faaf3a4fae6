"""Learning from a corpus of tokens the rules by which its text was split.

Such a corpus does not show where its text had spaces. So a mark that stands alone between two
words is only weak evidence that it was split off, and one inside a token is strong evidence that
it was not.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from zengo.corpus.text.characters import is_mark, kinds_of
from zengo.corpus.text.split_rules import MOST_JOINED, SplitRules, folded
from zengo.corpus.tokenising.token_counts import MarkContext, TokenCounts

_CLITIC = re.compile(r"n't|'[^\W\d_]{1,6}")
_ELISION = re.compile(r"[^\W\d_]{1,7}'")
#: These three find a mark in the `kinds_of` a word: inside it, on its front, and on its end.
_INNER_MARK = re.compile(r"(?<=[a0~])[^a0~ ](?=[a0])")
_PREFIX = re.compile(r"(?P<mark>[^a0~ ])_*[a0]")
_SUFFIX = re.compile(r"[a0~](?P<mark>[^a0~ ])$")
_CLAUSE_MARKS = ".,;:!?\"'"
#: Unicode's categories of opening and closing brackets and quotation marks.
_BRACKET_CATEGORIES = "Ps", "Pe", "Pi", "Pf"
#: Between digits, these have meanings of their own, whatever they do between letters.
_NUMERIC_MARKS = ".,:/"

#: A mark is kept inside words if it is found there this often for each time that it stands alone.
_LEAST_INSIDE_RATIO = 0.2
#: A mark that is never inside a word must stand alone this often to overrule its default.
_LEAST_ALONE = 2
#: Punctuation is kept on the edge of words only if it is on this share of all tokens, and on this
#: many different ones. Fewer are abbreviations, or slips.
_LEAST_EDGE_SHARE = 0.003
_LEAST_EDGE_TYPES = 5
#: The most exceptions to the rules that a model keeps.
_MOST_WHOLE = 20_000


def learn_rules(counts: TokenCounts) -> SplitRules:
    """Return the rules that split new text as this corpus was split."""
    with_marks = {word: count for word, count in counts.words.items() if not word.isalnum()}
    clitics, elisions = _clitics_and_elisions(with_marks)
    affixes = clitics | elisions
    ordinary = {
        word: count
        for word, count in with_marks.items()
        if "://" not in word and folded(word) not in affixes
    }
    in_words, in_numbers = _inner_marks(ordinary, counts, keep_apostrophe=bool(affixes))
    prefixes, suffixes = _edge_marks(ordinary, counts)
    whole_addresses = sum("://" in word for word in with_marks)
    rules = SplitRules(
        in_numbers=in_numbers,
        in_words=in_words,
        prefixes=prefixes,
        suffixes=suffixes,
        addresses=whole_addresses >= counts.pairs["http", ":"],
        clitics=clitics,
        elisions=elisions,
        word_length=counts.unspaced_word_length(),
    )
    return replace(rules, whole=_exceptions(with_marks, counts, rules))


def _clitics_and_elisions(words: dict[str, int]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the endings and openings that stand alone more often than they stay on a word."""
    alone: Counter[str] = Counter()
    as_ending: Counter[str] = Counter()
    as_opening: Counter[str] = Counter()
    for token, count in words.items():
        word = folded(token)
        if _CLITIC.fullmatch(word) or _ELISION.fullmatch(word):
            alone[word] += count
        elif "'" in word:
            as_opening[word[: word.index("'") + 1]] += count
            as_ending[word[word.rindex("'") :]] += count
            if word.endswith("n't"):
                as_ending["n't"] += count
    clitics = (word for word in alone if _CLITIC.fullmatch(word) and alone[word] > as_ending[word])
    elisions = (word for word in alone if word.endswith("'") and alone[word] > as_opening[word])
    return frozenset(clitics), frozenset(elisions)


def _inner_marks(
    words: dict[str, int], counts: TokenCounts, keep_apostrophe: bool
) -> tuple[str, str]:
    """Return the marks to keep inside words, and those to keep between digits."""
    inside: Counter[MarkContext] = Counter()
    for word, count in words.items():
        kinds = kinds_of(word)
        for match in _INNER_MARK.finditer(kinds):
            is_between_digits = kinds[match.start() - 1] == kinds[match.end()] == "0"
            inside[MarkContext(match.group(), is_between_digits)] += count

    def is_kept(context: MarkContext, by_default: bool) -> bool:
        alone = counts.lone_marks[context]
        if not inside[context] and alone < _LEAST_ALONE:
            return by_default
        return inside[context] >= _LEAST_INSIDE_RATIO * alone

    defaults = SplitRules()
    marks = sorted({*defaults.in_numbers, *(context.mark for context in inside)})
    in_words = [
        mark
        for mark in marks
        if is_kept(MarkContext(mark, is_between_digits=False), mark in defaults.in_words)
    ]
    if keep_apostrophe and "'" not in in_words:  # The lists of clitics then say where to cut.
        in_words.append("'")
    kept_by_default = {*_NUMERIC_MARKS, *in_words}
    in_numbers = [
        mark
        for mark in marks
        if is_kept(MarkContext(mark, is_between_digits=True), mark in kept_by_default)
    ]
    return "".join(in_words), "".join(in_numbers)


def _edge_marks(words: dict[str, int], counts: TokenCounts) -> tuple[str, str]:
    """Return the marks to keep on the front of a word, and those to keep on its end."""
    prefixed: dict[str, list[int]] = {}  # By mark, the count of each word that has it.
    suffixed: dict[str, list[int]] = {}
    for word, count in words.items():
        kinds = kinds_of(word)
        if kinds[:1] == kinds[-1:]:  # Such as -LRB-, or a word in quotation marks.
            continue
        if prefix := _PREFIX.match(kinds):
            prefixed.setdefault(prefix["mark"], []).append(count)
        if suffix := _SUFFIX.search(kinds[-2:]):
            suffixed.setdefault(suffix["mark"], []).append(count)

    alone_before_word: Counter[str] = Counter()
    alone_after_word: Counter[str] = Counter()
    for (first, second), count in counts.pairs.items():
        if len(first) == 1 and not is_mark(kinds_of(second[:1])):
            alone_before_word[kinds_of(first)] += count
        if len(second) == 1 and not is_mark(kinds_of(first[-1:])):
            alone_after_word[kinds_of(second)] += count

    token_count = counts.words.total()
    prefixes = _mostly_attached(prefixed, alone_before_word, token_count)
    suffixes = _mostly_attached(suffixed, alone_after_word, token_count)
    return prefixes, suffixes


def _mostly_attached(attached: dict[str, list[int]], alone: Counter[str], token_count: int) -> str:
    """Return the marks that are on one edge of a word more often than they stand beside it."""
    marks = []
    for mark, word_counts in sorted(attached.items()):
        if sum(word_counts) <= alone[mark]:
            continue
        is_punctuation = mark in _CLAUSE_MARKS or unicodedata.category(mark) in _BRACKET_CATEGORIES
        is_common = sum(word_counts) >= _LEAST_EDGE_SHARE * token_count
        is_varied = len(word_counts) >= _LEAST_EDGE_TYPES
        if not is_punctuation or (is_common and is_varied):
            marks.append(mark)
    return "".join(marks)


def _exceptions(words: dict[str, int], counts: TokenCounts, rules: SplitRules) -> frozenset[str]:
    """Return the tokens that the rules would split, and that the corpus more often has whole."""
    kept: list[str] = []
    for word in sorted(words, key=lambda word: (-words[word], word)):
        if len(kept) == _MOST_WHOLE:
            break
        if len(word.split()) != 1:
            continue
        tokens = [word[start:end] for start, end in rules.token_offsets(word)]
        if not 1 < len(tokens) <= MOST_JOINED:
            continue
        times_split = min(counts.pairs[pair] for pair in pairwise(tokens))
        if word.endswith("."):  # Any word may end a sentence, though it never did in the corpus.
            times_split = max(times_split, counts.words[word.removesuffix(".")])
        if words[word] > times_split:
            kept.append(word)
    return frozenset(kept)
