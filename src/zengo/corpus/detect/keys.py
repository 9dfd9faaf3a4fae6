"""Which keys of a file's records hold the words and the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.offsets import GivenSpan, agrees
from zengo.corpus.read_options import ReadOptions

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
        "discontinuous_spans",
        "versions",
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
        texts = [x for x in present if names.TEXT.fullmatch(x) and not _holds_offsets(sample, x)]
        tokens = (*_TOKENS, *filter(names.WORDS.fullmatch, present), *texts)
        text = (*_TEXT, *texts)
    label_key = options.column or _if_in(options.layout.column, present)
    if label_key is not None:
        return Keys(tokens, text, (label_key,))
    others = [key for key in present if key not in (*tokens, *text)]
    if options.whole_sequence:
        return Keys(tokens, text, ("label", *filter(names.CLASS.fullmatch, others), PREDICTED))
    return Keys(tokens, text, _label_keys(sample, others, Keys(tokens, text, ()), options, source))


def _holds_offsets(sample: Sequence[Fields], key: str) -> bool:
    """Tell whether a key such as "sentences" says where things lie in a text."""
    firsts = (record[key][0] for record in sample if first_of(record, (key,), list))
    return any(not isinstance(first, str) for first in firsts)


def _if_in(key: str | None, present: list[str]) -> str | None:
    return key if key in present else None


def _in_any_case(usual: tuple[str, ...], keys: list[str]) -> list[str]:
    """Return the keys that have one of the usual names, in the order of those names."""
    return [key for name in usual for key in keys if key.lower() == name]


def _label_keys(
    sample: Sequence[Fields], others: list[str], keys: Keys, options: ReadOptions, source: str
) -> tuple[str, ...]:
    """Return the key that holds the labels, and then any that other records may use for them."""
    if not options.wants_labels:
        return (*_LABELS, *_SPANS)
    lists = [
        key
        for key in others
        if key.lower() not in _NOT_LABELS and any(isinstance(x.get(key), list) for x in sample)
    ]
    spans = [key for key in span_keys(sample) if key in lists]
    tags = [
        key for key in lists if key not in (*spans, PREDICTED) and _holds_labels(sample, key, keys)
    ]
    usual_spans = _in_any_case(_SPANS, spans)
    usual_tags = [key for key in _in_any_case((*_LABELS, *_SPANS), lists) if key not in spans]
    named_tags = [key for key in tags if names.LABELS.fullmatch(key)]
    if any("predicted_spans" in record for record in sample) and "spans" in lists:
        candidates = ["spans"]  # Any labels beside them were only made from them.
    elif any("Comments" in record for record in sample) and "label" in spans:
        candidates = ["label"]  # doccano spreads a text's own metadata among its keys.
    elif spans and not any(first_of(record, keys.tokens, list) for record in sample):
        candidates = usual_spans or spans
    else:
        likely = [key for key in usual_tags if key in tags]
        candidates = likely[:1] or usual_spans or usual_tags[:1] or named_tags or [*spans, *tags]

    rivals = [x for x in candidates[1:] if any(y.get(x) and y.get(candidates[0]) for y in sample)]
    if rivals and options.labelled is not False and not options.predicted:
        if options.labelled or rivals[0] in spans:
            listed = " and ".join([candidates[0], *rivals])
            raise InputError(f"{source}: {listed} could each be the labels; name one with --column")
        return ()
    if not candidates and PREDICTED in lists and not options.predicted:
        candidates = [PREDICTED]
    apart = [
        key
        for key in (*_LABELS, *_SPANS)
        if not any(key in record and not record.keys().isdisjoint(candidates) for record in sample)
    ]
    return (*apart, PREDICTED) if candidates == [PREDICTED] else (*candidates, *apart)


def span_keys(sample: Sequence[Fields]) -> list[str]:
    """Return the keys under which some record has spans."""
    found = (
        key
        for record in sample
        for key, value in record.items()
        if isinstance(value, list)
        and value
        and holds_spans(value)
        and key.lower() not in _NOT_LABELS
    )
    return [key for key in dict.fromkeys(found) if key not in _TOKENS]


def _holds_labels(sample: Sequence[Fields], key: str, keys: Keys) -> bool:
    """Tell whether a key always has a value for each token."""
    for record in sample:
        values = record.get(key)
        if not values or not isinstance(values, list):
            continue
        tokens = (
            first_of(record, keys.tokens, list) or (first_of(record, keys.text, str) or "").split()
        )
        if len(values) != len(tokens) or not isinstance(values[0], str | int | list | None):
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
    return key.lower() in _SPANS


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
