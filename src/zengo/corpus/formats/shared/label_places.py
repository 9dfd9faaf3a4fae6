"""`LabelPlace`: one place where a CoNLL-U file has labels, for reading them and writing them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.detect import treebanks
from zengo.corpus.detect.treebanks import EMPTY_VALUES
from zengo.corpus.formats.shared.misc_field import NO_KEY, misc_value, with_misc_value
from zengo.corpus.io.quoting import Dialect
from zengo.spans.scheme import OUTSIDE

TABS = Dialect("\t")


class LabelPlace(NamedTuple):
    """A column, or one key in the column MISC."""

    column: str
    #: It is empty if the labels fill their column.
    key: str
    #: The label of a token about which the file says nothing.
    default_label: str
    #: Whether the start of the file has any.
    has_labels: bool

    @classmethod
    def of(cls, name: str, values: treebanks.ColumnValues, known_labels: Collection[str]) -> Self:
        """Return a place such as "upos" or "misc:NER", given a sample of each column's values."""
        if name == "misc" and treebanks.has_bare_labels(values[name]):
            column, key = name, NO_KEY
        elif name in values:  # The name of a column may have a colon in it too.
            column, key = name, ""
        else:
            column, _, key = name.partition(":")
        labels = {_label_in(field, key) for field in values[column]}
        has_spans = treebanks.holds_span_labels(labels | set(known_labels))
        return cls(column, key, OUTSIDE if has_spans else "_", not labels.issubset(EMPTY_VALUES))

    def __str__(self) -> str:
        column = self.column.upper()
        return column if self.key in ("", NO_KEY) else f"{column}:{self.key}"

    def labels_in(self, fields: Strings) -> Strings:
        """Return the label in each of its column's fields."""
        if not self.key and self.default_label != OUTSIDE:
            return fields
        distinct, ids = fields.distinct()
        labels = [_label_in(field, self.key) for field in distinct.tolist()]
        filled = [self.default_label if label in EMPTY_VALUES else label for label in labels]
        return Strings.of(filled).take(ids)

    def with_labels(self, fields: Strings, names: Sequence[str], ids: Array) -> Strings:
        """Return its column's fields with token t labelled `names[ids[t]]`."""
        for name in names:
            if TABS.escaped(name) is None or (self.key and "|" in name):
                raise InputError(f"the label {name!r} cannot be written in CoNLL-U; use --jsonl")
        if not self.key:
            return Strings.of(names).take(ids)

        # Each different pair of an old field and a label is put together only once.
        distinct, field_ids = fields.distinct()
        old_fields = distinct.tolist()
        pair_codes = field_ids.astype(np.int64) * len(names) + ids
        distinct_codes, pair_ids = np.unique(pair_codes, return_inverse=True)
        pairs = (divmod(code, len(names)) for code in distinct_codes.tolist())
        new = [with_misc_value(old_fields[old], self.key, names[label]) for old, label in pairs]
        return Strings.of(new).take(pair_ids)


def _label_in(field: str, key: str) -> str:
    return misc_value(field, key) if key else field
