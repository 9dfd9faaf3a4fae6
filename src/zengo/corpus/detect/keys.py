"""Which keys of a file's records hold the words and the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import UnionType
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.read_options import ReadOptions

#: One record: a JSON object, or a row of a table by the names of its columns.
Fields = Mapping[str, Any]
#: The key of the labels that `zengo tag` adds to a record.
PREDICTED = "predicted"

#: The usual keys for each thing, the likeliest first.
_TOKENS = "tokens", "frames", "words"
_TEXT = "text", "data", "sentence", "content"
_TAGS = "labels", "tags", "ner_tags"
_SPANS = "spans", "entities", "ents", "label", "annotations"
_LABELS = *_TAGS, *_SPANS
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
        "extra_spans",
        "rejected_spans",
        "discontinuous_spans",
        "versions",
        "comments",
        "meta",
    ]
)


@dataclass(frozen=True)
class RecordKeys:
    """A record's tokens, text and labels are under the first of these keys that it has."""

    tokens: tuple[str, ...]
    text: tuple[str, ...]
    labels: tuple[str, ...] = ()


def record_keys(sample: Sequence[Fields], options: ReadOptions, source: str) -> RecordKeys:
    """Return the keys to read: those that the user or the model names, or else the likeliest."""
    present = list(dict.fromkeys(key for record in sample for key in record))
    if sample:
        _require_present("--word-column", options.word_column, present, source)
        if options.wants_labels and not options.predicted:
            _require_present("--column", options.column, present, source)

    word_key = options.word_column or _if_present(options.layout.word_column, present)
    if word_key is None:
        keys = _word_keys(sample, present)
    else:
        keys = RecordKeys(tokens=(word_key,), text=(word_key,))

    label_key = options.column or _if_present(options.layout.column, present)
    others = [key for key in present if key not in (*keys.tokens, *keys.text)]
    if label_key is not None:
        return replace(keys, labels=(label_key,))
    if options.whole_sequence:
        return replace(keys, labels=("label", *filter(names.CLASS.fullmatch, others), PREDICTED))
    if not options.wants_labels:
        return replace(keys, labels=_LABELS)
    return replace(keys, labels=_label_keys(sample, others, keys, options, source))


def first_key(record: Fields, keys: tuple[str, ...], kind: type | UnionType) -> str | None:
    """Return the first of these keys whose value is of this kind."""
    for key in keys:
        if isinstance(record.get(key), kind):
            return key
    return None


def first_value(record: Fields, keys: tuple[str, ...], kind: type | UnionType) -> Any:
    """Return the first value of this kind under one of these keys, or else None."""
    key = first_key(record, keys, kind)
    return None if key is None else record[key]


def list_at(record: Fields, *keys: str) -> list[Any]:
    """Return the first list under one of these keys, or else an empty one."""
    return first_value(record, keys, list) or []


def holds_spans(values: list[Any]) -> bool:
    """Tell whether a list that is not empty holds spans, and not labels or sets of labels."""
    first = values[0]
    if isinstance(first, list):
        return len(first) >= 3 and not all(type(value) is str for value in first[:3])
    return isinstance(first, dict)


def is_span_key(key: str) -> bool:
    """Tell whether this is a usual key for spans."""
    return key.lower() in _SPANS


def span_keys(sample: Sequence[Fields]) -> list[str]:
    """Return the keys under which some record has spans."""
    keys = dict.fromkeys(
        key
        for record in sample
        for key, value in record.items()
        if isinstance(value, list) and value and holds_spans(value)
    )
    return [key for key in keys if key not in _TOKENS and key.lower() not in _NOT_LABELS]


def has_predicted_spans(record: Fields) -> bool:
    """Tell whether a record's "spans" are those that `zengo tag` wrote, and no annotator's."""
    is_tagged = PREDICTED in record and "entropy" in record
    others = "predicted_spans", "confidences", "confidence"
    return is_tagged and not any(key in record for key in others)


def needs_names(key: str, labels: list[Any]) -> bool:
    """Tell whether labels are numbers that stand for span labels, and so need their names."""
    return bool(labels) and bool(names.SPAN_TAGS.fullmatch(key)) and all(map(_is_number, labels))


def _is_number(label: Any) -> bool:
    return type(label) is int or (isinstance(label, str) and label.lstrip("-").isdecimal())


def _require_present(option: str, wanted: str | None, present: list[str], source: str) -> None:
    if wanted is not None and wanted not in present:
        choices = ", ".join(key for key in present if key)
        raise InputError(f"{source}: {option} must be one of {choices}, not {wanted!r}")


def _if_present(key: str | None, present: list[str]) -> str | None:
    return key if key in present else None


def _word_keys(sample: Sequence[Fields], present: list[str]) -> RecordKeys:
    """Return the usual keys for tokens and texts, and then any others that are named like them."""
    texts = [key for key in present if names.TEXT.fullmatch(key)]
    texts = [key for key in texts if not _holds_offsets(sample, key)]
    words = filter(names.WORDS.fullmatch, present)
    return RecordKeys(tokens=(*_TOKENS, *words, *texts), text=(*_TEXT, *texts))


def _holds_offsets(sample: Sequence[Fields], key: str) -> bool:
    """Tell whether a key such as "sentences" says where things lie in a text."""
    lists = (list_at(record, key) for record in sample)
    return any(values and not isinstance(values[0], str) for values in lists)


def _label_keys(
    sample: Sequence[Fields], others: list[str], keys: RecordKeys, options: ReadOptions, source: str
) -> tuple[str, ...]:
    """Return the key that holds the labels, and then any that other records may use for them."""
    lists = [
        key
        for key in others
        if key.lower() not in _NOT_LABELS
        and any(isinstance(record.get(key), list) for record in sample)
    ]
    with_spans = [key for key in span_keys(sample) if key in lists]
    candidates = _label_candidates(sample, lists, with_spans, keys)

    rivals = [key for key in candidates[1:] if _are_filled_together(sample, key, candidates[0])]
    if rivals and options.labelled is not False and not options.predicted:
        if options.labelled or rivals[0] in with_spans:
            listed = " and ".join([candidates[0], *rivals])
            raise InputError(f"{source}: {listed} could each be the labels; name one with --column")
        return ()
    if not candidates and PREDICTED in lists and not options.predicted:
        candidates = [PREDICTED]

    # A file may join the records of two tools, so the usual keys count where no candidate is.
    with_candidate = [record for record in sample if not record.keys().isdisjoint(candidates)]
    fallbacks = [key for key in _LABELS if not any(key in record for record in with_candidate)]
    if candidates == [PREDICTED]:  # Any annotation comes before a prediction.
        return (*fallbacks, PREDICTED)
    return (*candidates, *fallbacks)


def _label_candidates(
    sample: Sequence[Fields], lists: list[str], with_spans: list[str], keys: RecordKeys
) -> list[str]:
    """Return the likeliest keys for the labels, among those that hold `lists`."""
    if "spans" in lists and any("predicted_spans" in record for record in sample):
        return ["spans"]  # Any labels beside them were only made from them.
    if "label" in with_spans and any("Comments" in record for record in sample):
        return ["label"]  # doccano spreads a text's own metadata among its keys.
    usual_spans = _in_any_case(_SPANS, with_spans)
    has_tokens = any(first_value(record, keys.tokens, list) for record in sample)
    if with_spans and not has_tokens:
        return usual_spans or with_spans

    with_tags = [
        key
        for key in lists
        if key not in (*with_spans, PREDICTED) and _has_value_per_token(sample, key, keys)
    ]
    usual_lists = [key for key in _in_any_case(_LABELS, lists) if key not in with_spans]
    usual_tags = [key for key in usual_lists if key in with_tags]
    named_tags = [key for key in with_tags if names.LABELS.fullmatch(key)]
    return (
        usual_tags[:1] or usual_spans or usual_lists[:1] or named_tags or [*with_spans, *with_tags]
    )


def _in_any_case(usual_names: tuple[str, ...], keys: list[str]) -> list[str]:
    """Return the keys that have one of the usual names, in the order of those names."""
    return [key for name in usual_names for key in keys if key.lower() == name]


def _are_filled_together(sample: Sequence[Fields], key: str, other_key: str) -> bool:
    return any(record.get(key) and record.get(other_key) for record in sample)


def _has_value_per_token(sample: Sequence[Fields], key: str, keys: RecordKeys) -> bool:
    """Tell whether a key always has a value for each token."""
    for record in sample:
        values = list_at(record, key)
        if not values:
            continue
        text = first_value(record, keys.text, str) or ""
        tokens = first_value(record, keys.tokens, list) or text.split()
        if len(values) != len(tokens) or not isinstance(values[0], str | int | list | None):
            return False
    return any(record.get(key) for record in sample)
