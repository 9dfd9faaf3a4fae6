"""Tag schemes: how labels such as B-PER spell spans.

A span label is O, or a prefix of one letter and a suffix. The prefix (B) gives the token's role in
its span. The suffix (-PER) is a separator and the span's type, or is empty.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.sequences import Placer
from zengo.spans.span import Span as Span  # Released pickles use this name.

#: Where the type starts in a label such as B-PER: after the prefix and the separator.
TYPE_START = 2
#: A token's roles: it is a whole span, or the first, an inner or the last token of a longer one.
ROLES = SINGLE, FIRST, INNER, LAST = range(4)
#: Each scheme's prefix for each role. IOB1 also opens a span with B where it touches one of the
#: same type.
SCHEMES = {
    "iob2": "BBII",
    "iob1": "IIII",
    "bioes": "SBIE",
    "bilou": "UBIL",
    "bmes": "SBME",
    "bios": "SBII",
    "ioe2": "EIIE",
}
#: All the prefixes that each scheme uses.
PREFIXES = SCHEMES | {"iob1": "BI"}
#: The schemes that spell labels another way, each with the scheme that it is read as. IO gives
#: every token its bare type. GROBID opens a field with I-<x> and continues it with <x>.
RESPELT_SCHEMES = {"io": "iob1", "grobid": "iob2"}

OUTSIDE = "O"
#: The name of the type of a label that is only a prefix.
NO_TYPE = "_"
SPAN_LABEL = re.compile(r"O|[BIESLUM]([-_].+)?", re.DOTALL)
GROBID_OUTSIDE = "<other>"
GROBID_LABEL = re.compile(r"(I-)?<(.+)>", re.DOTALL)


def checked_scheme(name: str, scheme: str) -> str:
    """Return a scheme that a user named, which may also be "auto" or "none"."""
    return checked_choice(name, scheme, "auto", "none", *SCHEMES, *RESPELT_SCHEMES)


def with_prefixes(labels: Sequence[str], scheme: str | None) -> list[str]:
    """Return the labels as O or a prefix and a suffix, however their scheme spells them."""
    if scheme == "io":
        return [_from_io(label) for label in labels]
    if scheme == "grobid":
        return [_from_grobid(label) for label in labels]
    return list(labels)


def _from_io(label: str) -> str:
    if label == OUTSIDE or label.startswith(("B-", "I-")):
        return label
    return f"I-{label}"


def _from_grobid(label: str) -> str:
    match = GROBID_LABEL.fullmatch(label)
    if match is None:
        return label
    if label.endswith(GROBID_OUTSIDE):
        return OUTSIDE
    opening, field = match.groups()
    return f"B-{field}" if opening else f"I-{field}"


def prefix_scheme(scheme: str) -> str:
    """Return the scheme of the labels that `with_prefixes` gives."""
    return RESPELT_SCHEMES.get(scheme, scheme)


def suffixes_of(labels: Sequence[str]) -> list[str]:
    """Return the distinct suffixes, such as "-PER", in order. Each stands for one type."""
    return list(dict.fromkeys(label[1:] for label in labels if label != OUTSIDE))


def type_name(suffix: str) -> str:
    """Return the type that a suffix stands for: "PER" for "-PER"."""
    return suffix[1:] or NO_TYPE


def schemes_for(labels: Sequence[str]) -> list[str]:
    """Return the schemes that have all these labels' prefixes, of which there must be some."""
    used = {label[0] for label in labels} - {OUTSIDE}
    schemes = [scheme for scheme, prefixes in PREFIXES.items() if used <= set(prefixes)]
    if not schemes:
        raise InputError(f"the label prefixes {', '.join(sorted(used))} fit no one tag scheme")
    return schemes


class Forbidden(NamedTuple):
    """Masks of what would leave a span ill-formed."""

    #: By previous label and next label.
    transitions: Array
    #: The labels that cannot start a sequence, and those that cannot end one.
    first: Array
    last: Array


def forbidden(labels: Sequence[str], scheme: str) -> Forbidden:
    """Return the transitions, first labels and last labels that a scheme does not allow."""

    def has_role(*roles: int) -> Array:
        prefixes = [SCHEMES[scheme][role] for role in roles]
        return np.array([label[0] in prefixes for label in labels])

    is_outside = np.equal(labels, OUTSIDE)
    suffixes = np.array([label[1:] for label in labels])
    has_same_type = (suffixes[:, None] == suffixes) & ~is_outside & ~is_outside[:, None]
    can_open = is_outside | has_role(SINGLE, FIRST)
    if scheme == "iob1":  # Only B is restricted: it must follow its own type.
        return Forbidden(~(can_open | has_same_type), ~can_open, np.zeros(len(labels), bool))
    can_close = is_outside | has_role(SINGLE, LAST)
    between_spans = can_close[:, None] & can_open
    within_a_span = has_role(FIRST, INNER)[:, None] & has_role(INNER, LAST) & has_same_type
    return Forbidden(~(between_spans | within_a_span), ~can_open, ~can_close)


def require_span_labels(labels: Sequence[str], ids: Array, place: Placer) -> None:
    """Raise an error unless each token's label, `labels[ids[t]]`, is a span label."""
    message = stray_label_message(labels, ids, place)
    if message is not None:
        raise InputError(message)


def stray_label_message(labels: Sequence[str], ids: Array, place: Placer) -> str | None:
    """Return a message about the first token whose label is no span label, if there is one."""
    is_stray = np.array([not SPAN_LABEL.fullmatch(label) for label in labels], bool)
    if not is_stray.any() or not is_stray[ids].any():
        return None
    token = int(np.argmax(is_stray[ids]))
    return (
        f"{place(token)}: {labels[ids[token]]!r} is not O or a span label like B-X; "
        "correct it, name it with --unlabelled, or make all labels plain with --scheme none"
    )
