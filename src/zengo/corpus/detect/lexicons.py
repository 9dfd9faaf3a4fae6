"""How a pronouncing dictionary is laid out: its separator, and what stands beside the phonemes."""

import re
from collections.abc import Sequence

from zengo.corpus.detect.dialects import first_separator
from zengo.corpus.detect.samples import most, spread_sample

NUMBER = re.compile(r"\d*\.\d+(e-?\d+)?|\d+(e-?\d+)?")
#: A word, its phonemes, perhaps their stresses, and a digit that says how regular it is.
NETTALK_ENTRY = re.compile(r"(?P<word>[a-z]+)\t(?P<phonemes>\S+)\t(?:[012<>]+\t)?\s*[012]\s*")
HEADER = re.compile(
    r"\W*(word|spelling|orth\w*|graphemes?)\W+(pron\w*|phon\w*|ipa|trans\w*)\W*", re.IGNORECASE
)
_SAMPLE_LINES = 200
#: Commas also part a word's variants, so more lines must show them to be the separator.
_LEAST_COMMA_SHARE = 0.7
#: As in ARPAbet's "AH0".
_LONGEST_PHONEME = 3


def is_nettalk(lines: Sequence[str]) -> bool:
    """Tell whether these are the lines of the NETtalk corpus."""
    return most(map(NETTALK_ENTRY.fullmatch, lines[:_SAMPLE_LINES]))


def lexicon_separator(lines: Sequence[str]) -> str:
    """Return what stands between a word and its phonemes."""

    def opens_with_word(row: list[str]) -> bool:
        return len(row) > 1 and " " not in row[0]

    sample = spread_sample(lines)
    if first_separator(sample, "\t", lambda row: len(row) > 1):
        return "\t"
    return first_separator(sample, ";,", opens_with_word, _LEAST_COMMA_SHARE) or " "


def phonemes_among(fields: list[str]) -> str:
    """Return the pronunciation in the fields after a word, beside any number or part of speech."""
    fields = [field for field in fields if not NUMBER.fullmatch(field)] or fields[-1:]
    for field in fields:
        if " " in field:
            return field
    are_variants = all(field.startswith(("/", "[")) for field in fields)
    have_one_case = len({field.isupper() for field in fields}) == 1
    are_phonemes = have_one_case and all(len(field) <= _LONGEST_PHONEME for field in fields)
    return " ".join(fields) if are_variants or are_phonemes else fields[0]


def leading_number_count(pronunciations: Sequence[str]) -> int:
    """Return how many numbers come before the phonemes of every entry.

    Kaldi gives probabilities there, and NLTK's CMUdict counts a word's variants. A phoneme may be
    a digit too, but not the first phoneme of every word.
    """
    rows = [text.split() for text in spread_sample(pronunciations)]
    count = 0
    while rows and all(len(row) > count + 1 and NUMBER.fullmatch(row[count]) for row in rows):
        count += 1
    return count
