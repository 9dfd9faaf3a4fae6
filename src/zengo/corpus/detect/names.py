"""What the name of a column, or a key in JSON, says that it holds."""

import re

#: What may follow a name to say that the column numbers such things, as in "Sentence #".
_NUMBER = r"[ _.#-]*(ids?|idx|index|no|nr|num|number)?[ .#]*"

WORDS = re.compile(r"(word|token|form)s?", re.IGNORECASE)
TEXT = re.compile(r"(text|sentence|utterance|content|review)s?", re.IGNORECASE)
LABELS = re.compile(
    r"((ner?|iob2?|bio|gold|entity|word|token|slot)[ _-]?)?(label|tag)s?|ner?|iob2?|bio|entity",
    re.IGNORECASE,
)
#: Of one label for a whole text.
CLASS = re.compile(r"labels?|class|category|sentiment|polarity|intent|target|y", re.IGNORECASE)
#: Of other things that are said about tokens, which are labels only if nothing else is.
ANNOTATION = re.compile(
    r"\w*(tag|label|[ux]?pos|chunk|lemma|span|entitie)s?|ne-.+|feats", re.IGNORECASE
)
SENTENCE_KEY = re.compile(rf"(sent|sentence|seq|sequence|utterance){_NUMBER}", re.IGNORECASE)
DOCUMENT_KEY = re.compile(rf"(doc|document){_NUMBER}", re.IGNORECASE)
#: Row numbers and offsets, which say nothing about a word.
BOOKKEEPING = re.compile(
    rf"((word|token|row){_NUMBER})?|#|id|idx|index|unnamed: \d+|position|start|end", re.IGNORECASE
)
PREDICTED = re.compile(r"predicted|predictions?|pred", re.IGNORECASE)
#: Of what would give the labels away, if it were an input.
GIVEAWAY = re.compile(
    r"(tag|label|ner|entity)s?[ _-]?(ids?|idx|index|link)|nel-.+|link|predicted|predictions?|pred",
    re.IGNORECASE,
)
#: Of tags that spell spans, and so mean nothing as bare numbers.
SPAN_TAGS = re.compile(r"tags?|.*(ner|entit|chunk|bio|iob|slot).*", re.IGNORECASE)

_OTHERS = LABELS, CLASS, ANNOTATION, SENTENCE_KEY, DOCUMENT_KEY, BOOKKEEPING, PREDICTED


def is_known(name: str) -> bool:
    """Tell whether this is a usual name for a column that stands beside the words."""
    return bool(name) and any(pattern.fullmatch(name) for pattern in _OTHERS)


def _first_named(names: list[str], *patterns: re.Pattern[str]) -> int | None:
    """Return the place of the first name that fits a pattern, trying the patterns in order."""
    for pattern in patterns:
        for number, name in enumerate(names):
            if pattern.fullmatch(name):
                return number
    return None


def words_or_text(names: list[str]) -> int | None:
    """Return the place of the name that stands for the words, or else for a whole text."""
    return _first_named(names, WORDS, TEXT)
