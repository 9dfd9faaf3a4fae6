"""Word and phoneme error rates."""

from collections.abc import Iterable
from typing import Any

Phonemes = list[str]


def error_rates(guesses: Iterable[Phonemes], variants: Iterable[list[Phonemes]]) -> dict[str, Any]:
    """Score each word's guess against the nearest of that word's true pronunciations."""
    n_words = 0
    wrong_words = 0
    n_phonemes = 0
    wrong_phonemes = 0
    for guess, truths in zip(guesses, variants, strict=True):
        distance, length = min((edit_distance(guess, truth), len(truth)) for truth in truths)
        n_words += 1
        n_phonemes += length
        wrong_phonemes += distance
        if distance:
            wrong_words += 1
    return {
        "words": n_words,
        "word_error": wrong_words / n_words,
        "phoneme_error": wrong_phonemes / n_phonemes,
    }


def edit_distance(first: Phonemes, second: Phonemes) -> int:
    """Return the fewest insertions, deletions and substitutions that turn one into the other."""
    if first == second:
        return 0
    # row[j] is the distance from the phonemes of `first` so far to the first j of `second`.
    row = list(range(len(second) + 1))
    for i, phoneme in enumerate(first, 1):
        previous_row = row
        row = [i]
        for j, other in enumerate(second):
            substitution = previous_row[j] if phoneme == other else previous_row[j] + 1
            deletion = previous_row[j + 1] + 1
            insertion = row[j] + 1
            row.append(min(substitution, deletion, insertion))
    return row[-1]
