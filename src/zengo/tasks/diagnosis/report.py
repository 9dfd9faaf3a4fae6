"""From labels to the HTML report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zengo.base.arrays import Array
from zengo.base.strings import Strings
from zengo.base.writing import FilePath, write_whole
from zengo.corpus.table import Table
from zengo.spans.metrics import numbered_spans
from zengo.spans.scheme import Spans, tags_in, type_name
from zengo.tasks.diagnosis.findings import Findings
from zengo.tasks.diagnosis.page import REPORT, report_page


def write_report(
    path: FilePath,
    title: str,
    table: Table,
    labels: Sequence[str],
    sides: tuple[Array, Array],
    scores: dict[str, object],
    chances: Array | None = None,
) -> None:
    """`sides` are the gold and predicted numbers among the labels, and `scores` what `score` made
    of them. `chances` has, at each predicted span's first token, its probability."""
    bounds, words, place = table.bounds, table.columns[0], table.place
    if table.sentence_labels is not None:
        words = Strings.of([x.text or " ".join(x.tokens) for x in table.sentences()])
        targets = table.targets(True)
        bounds, place = targets.bounds, targets.place
    if scheme := scores["scheme"]:
        tags, strict = (
            [tags_in(labels, ids, bounds, str(scheme)) for ids in sides],
            scores["mode"] == "strict",
        )
        types = [*map(type_name, tags[0].suffixes)]
        true, found = (x.strict_spans(str(scheme)) if strict else x.spans() for x in tags)
    else:
        types, tokens = [*labels], np.arange(bounds[-1])
        true, found = (Spans(tokens, tokens + 1, ids) for ids in sides)
    types, extra = numbered_spans(table.extra_spans or (), types)
    findings = Findings(
        types, true, found, None if chances is None else chances[found.starts], bounds, extra
    )
    # The page is for sharing, so it names the file without its folders.
    page = report_page(title, findings, words, lambda t: Path(place(t)).name, bool(scheme))
    write_whole(path, page.encode(errors="backslashreplace"), REPORT.name)
