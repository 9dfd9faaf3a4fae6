"""A table's labels as constraints, since each may be missing or a set of several."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from zengo import engine
from zengo.base.errors import InputError, NoPathError
from zengo.corpus.table import Table
from zengo.spans.annotation import Annotation

if TYPE_CHECKING:
    from zengo.engine import Chain


def annotation_of(table: Table, unlabelled: str | None) -> Annotation:
    """Return what a table's labels say, taking the mark `unlabelled` to say nothing."""
    assert table.labels is not None
    return Annotation.of(table.labels, table.bounds, table.place, unlabelled)


def require_some_labelling(chain: "Chain", place: Callable[[int], str]) -> None:
    """Refuse a sentence whose labels rule out every path of its chain."""
    batch = engine.batch_of(chain)
    try:
        batch.best()
    except NoPathError as error:
        first_token = int(batch.bounds[error.sequence])
        raise InputError(
            f"{place(first_token)}: no well-formed labelling agrees with this sentence's labels"
        ) from None
