"""Elman's grammar (1991), and the true probability of each next word.

S -> NP VP "."      NP -> name | N | N RC      VP -> V (NP)      RC -> who VP | who NP V
"""

from collections import Counter
from functools import cache

import numpy as np

NAMES = ["John", "Mary"]
NOUNS = {"one": ["boy", "girl", "cat", "dog"], "many": ["boys", "girls", "cats", "dogs"]}
#: Each verb's chance of having an object.
TAKES_OBJECT = {"chase": 1, "feed": 1, "see": 0.5, "hear": 0.5, "walk": 0, "live": 0}
VERBS = {"one": {f"{verb}s": x for verb, x in TAKES_OBJECT.items()}, "many": TAKES_OBJECT}
WORDS = [".", "who", *NAMES, *NOUNS["one"], *NOUNS["many"], *VERBS["one"], *VERBS["many"]]
DEEPEST = 3


@cache
def rules(symbol, deepest):
    """What a symbol (kind, number, depth) can become: (chance, words and symbols). An NP's
    number is None until it is chosen. With its depth at the limit, it takes no clause."""
    kind, number, depth = symbol
    if kind == "VP":
        options = [(1 - x, (verb,)) for verb, x in VERBS[number].items()]
        options += [(x, (verb, ("NP", None, depth))) for verb, x in VERBS[number].items()]
    elif kind == "V":  # Its object is the head noun.
        options = [(1, (verb,)) for verb, x in VERBS[number].items() if x]
    elif kind == "RC":
        options = [(1, ("who", (inner, number, depth))) for inner in ("VP", "NP V")]
    else:
        heads = [(1 / 2, "one", (name,)) for name in NAMES]
        for own, noun in ((own, noun) for own, nouns in NOUNS.items() for noun in nouns):
            heads.append((6 / 8, own, (noun,)))
            heads.append((3 / 8 * (depth < deepest), own, (noun, ("RC", own, depth + 1))))
        after = {"S": lambda x: (("VP", x, 0), "."), "NP V": lambda x: (("V", x, depth),)}
        options = [(x, head + after.get(kind, lambda _: ())(own)) for x, own, head in heads]
    total = sum(chance for chance, _ in options)
    return [(chance / total, parts) for chance, parts in options if chance]


def sentence(rng, deepest=DEEPEST):
    pending = [("S", None, 0)]
    words = []
    while pending:
        if isinstance(symbol := pending.pop(0), str):
            words.append(symbol)
        else:
            chances, parts = zip(*rules(symbol, deepest), strict=True)
            pending[:0] = rng.choices(parts, chances)[0]
    return words


def expanded(stacks):
    """Weighted lists of what is still to come, rewritten until each starts with a word."""
    done, stacks = Counter(), [*stacks.items()]
    while stacks:
        stack, weight = stacks.pop()
        if isinstance(stack[0], str):
            done[stack] += weight
        else:
            stacks += [(parts + stack[1:], weight * x) for x, parts in rules(stack[0], DEEPEST)]
    return done


def next_word_probabilities(words):
    """A row for each word of a sentence: the distribution that it was drawn from."""
    stacks = {(("S", None, 0),): 1.0}
    rows = np.zeros((len(words), len(WORDS)))
    for row, word in zip(rows, words, strict=True):
        ahead = expanded(stacks)
        for stack, weight in ahead.items():
            row[WORDS.index(stack[0])] += weight
        stacks = {stack[1:]: weight for stack, weight in ahead.items() if stack[0] == word}
    return rows / rows.sum(axis=1, keepdims=True)
