"""What was understood of a corpus, and what is likely to be wrong with it."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from zengo.base.strings import Strings
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.reading import reading_options
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.tabulating import Purpose
from zengo.spans.annotation import Annotation
from zengo.spans.scheme import Spans, type_name

Report = dict[str, Any]
_FIRST_SENTENCES = 3
_MOST_EXAMPLES = 10


def check(
    path: Any,
    *,
    dev: Any = None,
    scheme: str = "auto",
    unlabelled: str | None = None,
    whole_sequence: bool = False,
    **options: Any,
) -> Report:
    """Read a corpus as training would, and report what was understood and what looks wrong.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        The corpus, as for `read`.
    dev : optional
        Held-out data, to compare with it.
    scheme : str, default "auto"
        The tag scheme, or "none" for plain labels.
    unlabelled : str, optional
        The label that means that a token has none.
    whole_sequence : bool, default False
        Whether each text has one label.
    **options
        The other options of `read`.

    Returns
    -------
    dict
        `summary` is one line, and `sentences`, `tokens`, `scheme` and `left_out` are its parts.
        `first` has the first sentences, and `labels` the count of each label or type of span.
        `ill_formed`, `lost` and `conflicts` each have a `count` and some `examples`. `dev` has
        its own `summary`, the `shared` sentences, its `new_labels` and its share of `new_words`.
    """
    reading = replace(reading_options(options), whole_sequence=whole_sequence)
    corpus = ParsedCorpus.read(path, reading)
    tokeniser = corpus.tokeniser()
    table = corpus.table(tokeniser, Purpose.TRAINING if corpus.has_labels else Purpose.TAGGING)
    ours = _Labelled(corpus, table, scheme, unlabelled)
    summary = corpus.summary
    report: Report = {
        "summary": str(summary),
        "sentences": summary.sentences,
        "tokens": summary.tokens,
        "scheme": ours.scheme,
        "left_out": dict(summary.left_out) | dict.fromkeys(summary.columns_left_out, 1),
        "first": [_shown(sentence) for sentence in ours.sentences[:_FIRST_SENTENCES]],
        "labels": dict(ours.counts.most_common()),
        "ill_formed": _listed(ours.ill_formed),
        "lost": _listed([str(loss) for loss in summary.losses]),
        "conflicts": _listed(ours.conflicts()),
    }
    if dev is not None:
        held_out = ParsedCorpus.read(
            dev, replace(reading, inputs=table.width, layout=corpus.layout)
        )
        dev_table = held_out.table(
            tokeniser, Purpose.SCORING if held_out.has_labels else Purpose.TAGGING
        )
        report["dev"] = _overlap(ours, _Labelled(held_out, dev_table, scheme, unlabelled))
    return report


class _Labelled:
    """A corpus's sentences with their places, and what its labels come to."""

    def __init__(
        self, corpus: ParsedCorpus, table: Table, scheme: str, unlabelled: str | None
    ) -> None:
        self.summary = corpus.summary
        filled = np.flatnonzero(np.diff(table.bounds))
        sentences = table.sentences()
        if table.sentence_labels is not None:
            for sentence, label in zip(sentences, table.sentence_labels.tolist(), strict=True):
                sentence.label = label
        self.sentences = [sentences[s] for s in filled]
        self.places = [table.place(first) for first in table.bounds[filled].tolist()]
        self.scheme: str | None = None
        self.counts = Counter(x.label for x in self.sentences if x.label is not None)
        self.ill_formed: list[str] = []
        if table.labels is None:
            return
        evidence = scheme_evidence(table, unlabelled)
        self.summary.name_labels(evidence, scheme)
        self.scheme = evidence.scheme(scheme)
        if self.scheme is None:
            self.counts.update(evidence.counts)
            return
        tags = Annotation.of(table.labels, table.bounds, table.place, unlabelled).tags(self.scheme)
        spans = tags.spans()
        self.counts.update(type_name(tags.suffixes[kind]) for kind in spans.kinds.tolist())
        self.counts.update(span.label for span in table.extra_spans or ())
        self.ill_formed = _described(spans.take(~tags.well_formed(spans, self.scheme)), table)

    def conflicts(self) -> list[str]:
        """Describe each sentence that is labelled otherwise where it comes again."""
        firsts: dict[tuple[str, ...], int] = {}
        found: dict[tuple[str, ...], str] = {}
        for number, sentence in enumerate(self.sentences):
            key = tuple(sentence.tokens)
            first = firsts.setdefault(key, number)
            difference = _difference(self.sentences[first], sentence) if first != number else None
            if difference and any(key):
                found.setdefault(
                    key, f"{self.places[number]}: {difference} at {self.places[first]}"
                )
        return list(found.values())


def _difference(first: Sentence, again: Sentence) -> str | None:
    if first.label != again.label:
        return f"the text is {again.label} here and {first.label}"
    for token, old, new in zip(first.tokens, first.labels or (), again.labels or (), strict=False):
        if old != new and isinstance(old, str) and isinstance(new, str):
            return f"{token!r} is {new} here and {old}"
    return None


def _described(spans: Spans, table: Table) -> list[str]:
    assert table.labels is not None
    found = []
    for start, end in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True):
        words, labels = (_joined(column, start, end) for column in (table.columns[0], table.labels))
        found.append(f"{table.place(start)}: {words!r} is labelled {labels}")
    return found


def _joined(column: Strings, start: int, end: int) -> str:
    return " ".join(column.text(token) for token in range(start, end))


def _overlap(ours: _Labelled, theirs: _Labelled) -> Report:
    places = {
        tuple(x.tokens): place
        for x, place in zip(ours.sentences[::-1], ours.places[::-1], strict=True)
    }
    shared = [
        f"{place}: this is also at {places[key]}"
        for sentence, place in zip(theirs.sentences, theirs.places, strict=True)
        if (key := tuple(sentence.tokens)) in places and any(key)
    ]
    words = {token for sentence in ours.sentences for token in sentence.tokens}
    new_words = sum(token not in words for x in theirs.sentences for token in x.tokens)
    return {
        "summary": str(theirs.summary),
        "sentences": len(theirs.sentences),
        "shared": _listed(shared),
        "new_labels": sorted(theirs.counts.keys() - ours.counts.keys()),
        "new_words": new_words / (theirs.summary.tokens or 1),
    }


def _listed(examples: list[str]) -> Report:
    return {"count": len(examples), "examples": examples[:_MOST_EXAMPLES]}


def _shown(sentence: Sentence) -> Report:
    labels = sentence.labels and [sorted(x) if isinstance(x, set) else x for x in sentence.labels]
    shown = {
        "tokens": sentence.tokens,
        "columns": sentence.columns,
        "labels": labels,
        "label": sentence.label,
    }
    return {name: value for name, value in shown.items() if value}
