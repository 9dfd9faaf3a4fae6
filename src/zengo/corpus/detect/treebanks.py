"""Which column of CoNLL-U, or which key of its MISC column, holds the labels."""

import re
from collections.abc import Iterator

from zengo.base.errors import InputError
from zengo.corpus.detect.dialects import share
from zengo.corpus.detect.profiles import SPAN_LABEL
from zengo.corpus.read_options import ReadOptions
from zengo.spans.scheme import OUTSIDE

STANDARD_COLUMNS = (
    "id",
    "form",
    "lemma",
    "upos",
    "xpos",
    "feats",
    "head",
    "deprel",
    "deps",
    "misc",
)
_NEVER_LABELS = "id", "form", "token", "word", "lemma", "head", "deps", "misc"
#: What CoNLL-U writes for a value that is unknown, and CoNLL-U Plus for one known to be empty.
EMPTY = "_", "*"
#: The key for span labels, in a file that has none yet.
NEW_KEY = "NER"
#: The key for plain labels that belong in none of the columns.
OTHER_KEY = "Label"
UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
#: Some treebanks put a space between the entries of MISC, in place of the bar.
MISC_ENTRY = re.compile(r"(?:^|(?<=[| ]))([^|= ]+)=([^|]*?)(?= [^|= ]+=|\||$)")
BARE_ENTRY = re.compile(r"(?<![^|])[^|=]+(?![^|])")


def holds_span_labels(values: set[str]) -> bool:
    filled = values.difference(EMPTY)
    return bool(filled - {OUTSIDE}) and all(map(SPAN_LABEL.fullmatch, filled))


def has_bare_labels(misc: set[str]) -> bool:
    """Tell whether MISC has span labels without a key, as in "B-LOC|SpaceAfter=No"."""
    return holds_span_labels({entry for entries in misc for entry in BARE_ENTRY.findall(entries)})


def span_keys(misc: set[str]) -> list[str]:
    """Return the keys of MISC whose values are span labels."""
    values = _misc_values(misc)
    return [key for key, own in values.items() if holds_span_labels(own) or own == {OUTSIDE}]


def _misc_values(misc: set[str]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for entries in sorted(misc):
        for key, value in MISC_ENTRY.findall(entries):
            values.setdefault(key, set()).add(value)
    return values


def label_column(values: dict[str, set[str]], options: ReadOptions, source: str) -> str:
    """Return a column's name, or "misc:" and a key, given a sample of each column's values."""
    keys = [f"misc:{key}" for key in span_keys(values.get("misc", set()))]
    if options.column is not None:
        column = _checked(options.column, list(values), "--column", source)
        if column == "misc" and keys and options.wants_labels:
            raise InputError(
                f"{source}: MISC has several things in it; name one, as in --column {keys[0]}"
            )
        return column
    remembered = options.layout.column or ""
    if remembered.partition(":")[0] in values or remembered in values:
        return remembered

    extra = [
        name
        for name in values
        if name not in STANDARD_COLUMNS and name != word_column(values, options, source)
    ]
    spans = [name for name in extra if holds_span_labels(values[name])]
    is_for_spans = holds_span_labels(set(options.known_labels))
    if options.known_labels and not is_for_spans:
        own = _column_for(set(options.known_labels), values, options)
        if own is not None:
            return own
    if is_for_spans or len(values.get("upos", ())) < 2:
        spans += [
            *keys,
            *(name for name in STANDARD_COLUMNS[3:] if holds_span_labels(values.get(name, set()))),
        ]
    candidates = spans or list(_fallbacks(values, extra, is_for_spans and not options.wants_labels))
    if len(candidates) == 1 or (candidates and not options.wants_labels):
        return candidates[0]
    if not candidates and not options.labelled:
        return ""
    listed = ", ".join(candidates or values)
    raise InputError(f"{source}: name the labels' --column, one of {listed}")


def _column_for(labels: set[str], values: dict[str, set[str]], options: ReadOptions) -> str | None:
    """Return the place for a model's plain labels, where they replace no other kind of label."""
    places = {name: own for name, own in values.items() if name not in _NEVER_LABELS}
    places |= {f"misc:{key}": own for key, own in _misc_values(values.get("misc", set())).items()}
    filled = {name: own.difference(EMPTY) for name, own in places.items()}
    if "upos" in filled and _are_universal(filled["upos"]):
        if _are_universal(labels):
            return "upos"
        del filled["upos"]  # Other tag sets share names such as ADJ and DET with it.

    overlaps = {name: len(own & labels) / len(own) for name, own in filled.items() if own}
    best = max(overlaps, key=lambda name: overlaps[name], default=None)
    if best is not None and overlaps[best] > 0.5:
        return best
    if options.wants_labels:
        return None

    usual = "feats" if share("=" in label for label in labels) > 0.5 else "xpos"
    for name in (usual, *(name for name in values if name not in STANDARD_COLUMNS)):
        if name in filled and not filled[name]:
            return name
    return f"misc:{OTHER_KEY}" if "misc" in values else ""


def _are_universal(tags: set[str]) -> bool:
    """Tell whether these are UPOS tags. One in ten may be a slip, or an older name."""
    return 10 * len(tags.difference(UNIVERSAL_TAGS, EMPTY)) <= len(tags)


def _fallbacks(values: dict[str, set[str]], extra: list[str], is_for_spans: bool) -> Iterator[str]:
    if is_for_spans and len(extra) == 1:
        yield extra[0]
    elif is_for_spans and "misc" in values:
        yield f"misc:{NEW_KEY}"
    elif "upos" in values:
        yield "upos"
    else:
        yield from extra or [name for name in STANDARD_COLUMNS[3:] if name in values]


def word_column(values: dict[str, set[str]], options: ReadOptions, source: str) -> str:
    if options.word_column is not None:
        return _checked(options.word_column, list(values), "--word-column", source)
    for name in (options.layout.word_column, "form", "token", "word"):
        if name in values:
            return name
    raise InputError(f"{source}: there is no FORM column; name the words' with --word-column")


def _checked(wanted: str, columns: list[str], option: str, source: str) -> str:
    name, _, key = wanted.partition(":")
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    if wanted.lower() in columns:
        return wanted.lower()
    if key and name.lower() == "misc" and "misc" in columns and option == "--column":
        return f"misc:{key}"
    choices = ", ".join(columns) + (" or misc:KEY" if "misc" in columns else "")
    raise InputError(f"{source}: {option} must be one of {choices}, not {wanted!r}")


STANDARD = STANDARD_COLUMNS  # SHIM
