"""Toy tasks for language models, translators and captioners."""

import random

#: The options of a generator that learns a toy task in a few seconds, and the same as flags.
SMALL = {"hidden": 32, "embedding": 16, "dropout": 0, "learning_rate": 0.02, "n_jobs": 1}
SMALL_FLAGS = "--hidden 32 --embedding 16 --dropout 0 --learning-rate 0.02 -j 1"
COLOURS = "red", "green", "blue", "white"


def echo_lines(count, seed=0):
    """Return lines that end with the word that opened them, which is "a" three times in four."""
    words = random.Random(seed).choices("ab", [3, 1], k=count)
    return [f"{word} then {word}" for word in words]


def reversals(count, seed=0):
    """Return pairs of some letters, and the same letters in capitals and in reverse."""
    rng = random.Random(seed)
    sources = [rng.choices("abcd", k=rng.randint(1, 5)) for _ in range(count)]
    return [(" ".join(letters), " ".join(reversed(letters)).upper()) for letters in sources]
