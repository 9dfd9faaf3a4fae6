"""Which column of CoNLL-U, or which key of its MISC column, holds the labels."""

import re

from zengo.base.errors import InputError
from zengo.base.joint_labels import split_names
from zengo.corpus.detect.profiles import SPAN_LABEL
from zengo.corpus.detect.samples import most
from zengo.corpus.read_options import ReadOptions
from zengo.spans.scheme import OUTSIDE

#: By each column's name in lower case, the different values in a sample of it.
ColumnValues = dict[str, set[str]]

_ANNOTATION_COLUMNS = "upos", "xpos", "feats", "head", "deprel", "deps", "misc"
STANDARD_COLUMNS = "id", "form", "lemma", *_ANNOTATION_COLUMNS
_NEVER_LABELS = "id", "form", "token", "word", "lemma", "head", "deps", "misc"
#: What CoNLL-U writes for a value that is unknown, and CoNLL-U Plus for one known to be empty.
EMPTY_VALUES = "_", "*"
#: The key of MISC for span labels, in a file that has none yet.
SPAN_LABEL_KEY = "NER"
#: The key of MISC for plain labels that belong in none of the columns.
_PLAIN_LABEL_KEY = "Label"
_UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
#: Among UPOS tags, one in so many may be a slip or an older name.
_TAGS_PER_SLIP = 10
#: An entry of MISC. Some treebanks put a space between the entries, in place of the bar.
MISC_ENTRY = re.compile(r"(?:^|(?<=[| ]))(?P<key>[^|= ]+)=(?P<value>[^|]*?)(?= [^|= ]+=|\||$)")
#: An entry of MISC that has no key.
BARE_ENTRY = re.compile(r"(?<![^|])[^|=]+(?![^|])")


def holds_span_labels(values: set[str]) -> bool:
    """Tell whether the values that are not empty are all span labels, and not just O."""
    filled = values.difference(EMPTY_VALUES)
    return bool(filled - {OUTSIDE}) and all(map(SPAN_LABEL.fullmatch, filled))


def has_bare_labels(misc: set[str]) -> bool:
    """Tell whether MISC has span labels without a key, as in "B-LOC|SpaceAfter=No"."""
    return holds_span_labels({entry for field in misc for entry in BARE_ENTRY.findall(field)})


def word_column(columns: ColumnValues, options: ReadOptions, source: str) -> str:
    """Return the name of the column that holds the words."""
    if options.word_column is not None:
        return _named_column(options.word_column, list(columns), "--word-column", source)
    for name in (options.layout.word_column, "form", "token", "word"):
        if name in columns:
            return name
    raise InputError(f"{source}: there is no FORM column; name the words' with --word-column")


def label_places(columns: ColumnValues, word: str, options: ReadOptions, source: str) -> list[str]:
    """Return where the labels are, if anywhere. A place is a column's name, or "misc:" and a key.

    Joint labels have several places.
    """
    if options.column is not None:
        names = split_names(options.column, columns)
        places = [_named_column(name, list(columns), "--column", source) for name in names]
        if len(set(places)) < len(places):
            raise InputError(f"{source}: --column names one column twice")
        span_keys = _misc_span_keys(columns)
        if "misc" in places and span_keys and options.wants_labels:
            raise InputError(
                f"{source}: MISC has several things in it; name one, as in --column {span_keys[0]}"
            )
        return places
    remembered = split_names(options.layout.column, columns)
    if remembered and all(x in columns or x.partition(":")[0] in columns for x in remembered):
        return remembered
    place = _guessed_place(columns, word, options, source)
    return [place] if place else []


def _guessed_place(columns: ColumnValues, word: str, options: ReadOptions, source: str) -> str:
    """Return where the labels seem to be, or "" for nowhere."""
    known_labels = set(options.known_labels)
    is_for_spans = holds_span_labels(known_labels)
    if known_labels and not is_for_spans:
        place = _place_for_plain_labels(known_labels, columns, options)
        if place is not None:
            return place

    added_columns = [name for name in columns if name not in STANDARD_COLUMNS and name != word]
    candidates = _places_with_spans(columns, added_columns, is_for_spans)
    if not candidates:
        will_write_spans = is_for_spans and not options.wants_labels
        candidates = _default_places(columns, added_columns, will_write_spans)
    if len(candidates) == 1 or (candidates and not options.wants_labels):
        return candidates[0]
    if not candidates and not options.labelled:
        return ""
    listed = ", ".join(candidates or columns)
    raise InputError(f"{source}: name the labels' --column, one of {listed}")


def _named_column(wanted: str, names: list[str], option: str, source: str) -> str:
    """Return the place that the user gave by its number, by its name or as misc:KEY."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if wanted.lower() in names:
        return wanted.lower()
    name, _, key = wanted.partition(":")
    if key and name.lower() == "misc" and "misc" in names and option == "--column":
        return f"misc:{key}"
    choices = ", ".join(names) + (" or misc:KEY" if "misc" in names else "")
    raise InputError(f"{source}: {option} must be one of {choices}, not {wanted!r}")


def _misc_values(columns: ColumnValues) -> ColumnValues:
    """Return the values of each key of MISC, by "misc:" and the key."""
    values: ColumnValues = {}
    for field in sorted(columns.get("misc", ())):
        for key, value in MISC_ENTRY.findall(field):
            values.setdefault(f"misc:{key}", set()).add(value)
    return values


def _misc_span_keys(columns: ColumnValues) -> list[str]:
    """Return the places in MISC whose values are span labels."""
    return [
        place
        for place, values in _misc_values(columns).items()
        if holds_span_labels(values) or values == {OUTSIDE}
    ]


def _places_with_spans(
    columns: ColumnValues, added_columns: list[str], is_for_spans: bool
) -> list[str]:
    """Return where span labels are. UPOS tags come before those in any standard column."""
    places = [name for name in added_columns if holds_span_labels(columns[name])]
    has_upos = len(columns.get("upos", ())) > 1
    if is_for_spans or not has_upos:
        places += _misc_span_keys(columns)
        standard = [name for name in _ANNOTATION_COLUMNS if name in columns]
        places += [name for name in standard if holds_span_labels(columns[name])]
    return places


def _default_places(
    columns: ColumnValues, added_columns: list[str], will_write_spans: bool
) -> list[str]:
    """Return where the labels may be, or are to go, in a file that has no span labels."""
    if will_write_spans and len(added_columns) == 1:
        return added_columns
    if will_write_spans and "misc" in columns:
        return [f"misc:{SPAN_LABEL_KEY}"]
    if "upos" in columns:
        return ["upos"]
    return added_columns or [name for name in _ANNOTATION_COLUMNS if name in columns]


def _place_for_plain_labels(
    labels: set[str], columns: ColumnValues, options: ReadOptions
) -> str | None:
    """Return the place for a model's plain labels, where they replace no other kind of label."""
    places = {name: values for name, values in columns.items() if name not in _NEVER_LABELS}
    places |= _misc_values(columns)
    places = {name: values.difference(EMPTY_VALUES) for name, values in places.items()}
    if "upos" in places and _are_universal(places["upos"]):
        if _are_universal(labels):
            return "upos"
        del places["upos"]  # Other tag sets share names such as ADJ and DET with it.

    known_shares = {
        name: len(values & labels) / len(values) for name, values in places.items() if values
    }
    best = max(known_shares, key=known_shares.__getitem__, default=None)
    if best is not None and known_shares[best] > 0.5:
        return best
    if options.wants_labels:
        return None

    # The labels are only to be written, so any empty column that suits them will do.
    standard_column = "feats" if most("=" in label for label in labels) else "xpos"
    added_columns = [name for name in columns if name not in STANDARD_COLUMNS]
    for name in (standard_column, *added_columns):
        if name in places and not places[name]:
            return name
    return f"misc:{_PLAIN_LABEL_KEY}" if "misc" in columns else ""


def _are_universal(tags: set[str]) -> bool:
    """Tell whether these are UPOS tags."""
    others = tags.difference(_UNIVERSAL_TAGS, EMPTY_VALUES)
    return _TAGS_PER_SLIP * len(others) <= len(tags)
