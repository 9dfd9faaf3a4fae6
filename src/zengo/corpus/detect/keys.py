"""Which keys of a file's records hold the words and the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.offsets import GivenSpan, agrees
from zengo.corpus.options import ReadOptions

Fields = Mapping[str, Any]
PREDICTED = "predicted"
_TOKENS = "tokens", "frames", "words"
_TEXT = "text", "data", "sentence", "content"
_LABELS = "labels", "tags", "ner_tags"
_SPANS = "spans", "entities", "ents", "label", "annotations"
#: These have a value for each token, or spans, and are never a file's labels.
_NOT_LABELS = frozenset(
    [
        "offsets",
        "token_offsets",
        "sentences",
        "sents",
        "confidences",
        "top",
        "queries",
        "relations",
        "predicted_spans",
        "rejected_spans",
        "comments",
        "meta",
    ]
)


@dataclass(frozen=True)
class Keys:
    """A record's tokens, text and labels are under the first of these keys that it has."""

    tokens: tuple[str, ...]
    text: tuple[str, ...]
    labels: tuple[str, ...]


def record_keys(sample: Sequence[Fields], options: ReadOptions, source: str) -> Keys:
    present = list(dict.fromkeys(key for record in sample for key in record))
    for option, wanted in (("--word-column", options.word_column), ("--column", options.column)):
        needed = option == "--word-column" or (options.wants_labels and not options.predicted)
        if sample and needed and wanted is not None and wanted not in present:
            choices = ", ".join(key for key in present if key)
            raise InputError(f"{source}: {option} must be one of {choices}, not {wanted!r}")

    word_key = options.word_column or _if_in(options.layout.word_column, present)
    tokens: tuple[str, ...]
    text: tuple[str, ...]
    if word_key is not None:
        tokens = text = (word_key,)
    else:
        tokens = (
            *_TOKENS,
            *filter(names.WORDS.fullmatch, present),
            *filter(names.TEXT.fullmatch, present),
        )
        text = (*_TEXT, *filter(names.TEXT.fullmatch, present))
    label_key = options.column or _if_in(options.layout.column, present)
    if label_key is not None:
        return Keys(tokens, text, (label_key,))
    others = [key for key in present if key not in (*tokens, *text)]
    if options.whole_sequence:
        return Keys(tokens, text, ("label", *filter(names.CLASS.fullmatch, others), PREDICTED))
    return Keys(tokens, text, _label_keys(sample, others, Keys(tokens, text, ()), options, source))


def _if_in(key: str | None, present: list[str]) -> str | None:
    return key if key in present else None


def _label_keys(
    sample: Sequence[Fields], others: list[str], keys: Keys, options: ReadOptions, source: str
) -> tuple[str, ...]:
    def has_lists(key: str) -> bool:
        return any(isinstance(record.get(key), list) for record in sample)

    lists = [key for key in others if has_lists(key) and key.lower() not in _NOT_LABELS]
    usual = (*_LABELS, *_SPANS, *filter(names.LABELS.fullmatch, lists))
    if any("predicted_spans" in record for record in sample):
        usual = ("spans", *usual)  # They are exact, and any labels were only made from them.
    if set(usual).intersection(lists) or not options.wants_labels:
        return usual
    candidates = [key for key in lists if key != PREDICTED and _holds_labels(sample, key, keys)]
    if len(candidates) > 1 and options.labelled and not options.predicted:
        listed = " and ".join(candidates)
        raise InputError(f"{source}: {listed} could each be the labels; name one with --column")
    if len(candidates) == 1:
        return (*usual, candidates[0])
    return usual if options.predicted or PREDICTED not in lists else (*usual, PREDICTED)


def _holds_labels(sample: Sequence[Fields], key: str, keys: Keys) -> bool:
    """Tell whether a key always has spans, or a value for each token."""
    for record in sample:
        values = record.get(key)
        if not values or not isinstance(values, list) or holds_spans(values):
            continue
        tokens = (
            first_of(record, keys.tokens, list) or (first_of(record, keys.text, str) or "").split()
        )
        if len(values) != len(tokens) or not isinstance(values[0], str | int):
            return False
    return any(record.get(key) for record in sample)


def first_key(record: Fields, keys: tuple[str, ...], kind: Any) -> str | None:
    """Return the first of these keys whose value is of this kind."""
    for key in keys:
        if isinstance(record.get(key), kind):
            return key
    return None


def first_of(record: Fields, keys: tuple[str, ...], kind: Any) -> Any:
    key = first_key(record, keys, kind)
    return None if key is None else record[key]


def holds_spans(values: list[Any]) -> bool:
    """Tell whether a list that is not empty holds spans, and not labels or sets of labels."""
    first = values[0]
    if isinstance(first, list):
        return len(first) >= 3 and {*map(type, first[:3])} != {str}
    return isinstance(first, dict)


def is_span_key(key: str) -> bool:
    return key in _SPANS


def has_predicted_spans(record: Fields) -> bool:
    """Tell whether a record's "spans" are those that `zengo tag` wrote, and no annotator's."""
    is_tagged = PREDICTED in record and "entropy" in record
    others = "predicted_spans", "confidences", "confidence"
    return is_tagged and not any(key in record for key in others)


def spans_count_tokens(sample: Sequence[tuple[Fields, list[str], str, list[GivenSpan]]]) -> bool:
    """Tell whether the spans of records that have both tokens and a text count in tokens.

    They do, unless `zengo tag` added the tokens, or more of the spans fit the characters.
    """
    fit_tokens = fit_text = 0
    for record, tokens, text, spans in sample:
        if "offsets" in record:
            return False
        for start, end, _, quoted in spans:
            fit_tokens += start < end <= len(tokens) and agrees(quoted, " ".join(tokens[start:end]))
            fit_text += start < end <= len(text) and agrees(quoted, text[start:end])
    return fit_tokens >= fit_text


def needs_names(key: str, labels: list[Any]) -> bool:
    """Tell whether labels are numbers that stand for span labels, and so need their names."""
    numbers = (type(x) is int or (isinstance(x, str) and x.lstrip("-").isdecimal()) for x in labels)
    return bool(labels) and bool(names.SPAN_TAGS.fullmatch(key)) and all(numbers)
