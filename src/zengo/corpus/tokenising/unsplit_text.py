"""Noticing that a tokeniser left whole clauses, in a script that is written without spaces.

Each `word_length` is the mean of a model's corpus, or 0 if that corpus was in no such script.
"""

import warnings

from zengo.base.errors import InputError
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import is_mostly_unspaced, typical_word_length, unspaced_length

#: Tokens whose mean length is this many times a typical word's cannot be words.
_MOST_WORD_LENGTHS = 2
#: A text whose tokens are this many times longer still was certainly not split.
_CERTAINLY_UNSPLIT = 1.5
#: How many characters of a text a message quotes.
_EXCERPT_LENGTH = 30


class UnsplitTextWarning(UserWarning):
    """A text is in a script without spaces, in which the model cannot find the words."""


def are_clauses(sentence: Sentence, word_length: float) -> bool:
    """Tell whether a sentence's tokens are too long to be words."""
    return _length_ratio(sentence, word_length) > 1


def report_unsplit(unsplit: list[Sentence], word_length: float, is_fatal: bool) -> None:
    """Warn of some sentences whose tokens are clauses, or refuse the worst of them."""
    worst = max(unsplit, key=lambda sentence: _length_ratio(sentence, word_length))
    # A model of such a script is wrong on every text like this; for another it is an oddity.
    is_certain = word_length and _length_ratio(worst, word_length) > _CERTAINLY_UNSPLIT
    if is_certain or is_fatal:
        raise InputError(
            f"this model cannot split {excerpt(worst)} into words; put spaces between them, "
            "or name a --dictionary"
        )
    for sentence in unsplit:
        message = (
            f"this model cannot split {excerpt(sentence)} into words, so its answer means little"
        )
        warnings.warn(UnsplitTextWarning(message), stacklevel=2)


def excerpt(sentence: Sentence) -> str:
    """Quote the start of a sentence's text for a message."""
    return repr((sentence.text or "")[:_EXCERPT_LENGTH])


def _length_ratio(sentence: Sentence, word_length: float) -> float:
    """Return the mean length of the unspaced tokens, over the most that words could have."""
    text = sentence.text or ""
    if not is_mostly_unspaced(text):
        return 0
    lengths = [length for length in map(unspaced_length, sentence.tokens) if length] or [0]
    word_length = word_length or typical_word_length(text)
    ratio = sum(lengths) / len(lengths) / (_MOST_WORD_LENGTHS * word_length)
    # A text that is split already may have some long words, but it has short ones too.
    has_short_word = min(lengths) <= word_length + 0.5
    return ratio / 2 if has_short_word else ratio
