"""What was understood of a corpus, and what is likely to be wrong with it."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from zengo.base.strings import Strings
from zengo.corpus.layers import LabelReading, LayerPlan
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.loading.summary import ReadSummary
from zengo.corpus.read_options import read_options_from
from zengo.corpus.sentence import Sentence, json_labels
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.tabulating import Purpose
from zengo.spans.annotation import Annotation
from zengo.spans.scheme import type_name
from zengo.spans.span import Spans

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
) -> dict[str, Any]:
    """Read a corpus as training would, and report what was understood and what looks wrong.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        The corpus, as for `read`.
    dev : path, list of paths, DataFrame or Dataset, default=None
        Held-out data, to compare with it.
    scheme : str, default="auto"
        The tag scheme, or "none" for plain labels.
    unlabelled : str, default=None
        The label that means that a token has none.
    whole_sequence : bool, default=False
        Whether each text has one label.
    **options
        The other options of `read`.

    Returns
    -------
    dict
        Just what `zengo check --json` prints.

        - `summary` is one line that says how the corpus was read. `sentences`, `tokens`, `scheme`
          and `left_out` have its facts.
        - `first` has the first sentences, and `labels` the count of each label or type of span.
        - `ill_formed` spans, `lost` spans, which cannot be learnt, and `conflicts`, which are
          sentences that are labelled in two ways, each have a `count` and some `examples`.
        - `dev`, if that was given, has its own `summary` and `sentences`, those `shared` with the
          corpus, its `new_labels`, and the share of its tokens that are `new_words`.

    Examples
    --------
    >>> import zengo
    >>> report = zengo.check([{"tokens": ["Bo", "saw", "Oslo"], "tags": ["B-PER", "O", "I-LOC"]}])
    >>> report["labels"]
    {'PER': 1, 'LOC': 1}
    >>> report["ill_formed"]["examples"]
    ["the list, row 0: 'Oslo' is labelled I-LOC"]
    """
    read_options = read_options_from(options, whole_sequence)
    corpus = ParsedCorpus.read(path, read_options)
    tokeniser = corpus.tokeniser()
    table = corpus.table(tokeniser, Purpose.TRAINING if corpus.has_labels else Purpose.TAGGING)
    summary = corpus.summary
    checked = _CheckedCorpus(table, summary, scheme, unlabelled)
    if table.has_overlaps and checked.scheme is not None:
        reading = LabelReading(checked.scheme, unlabelled)
        summary.lost_spans += LayerPlan.of(table, reading).lost_spans(table, reading)
    report = {
        "summary": str(summary),
        "sentences": summary.sentences,
        "tokens": summary.tokens,
        "scheme": checked.scheme,
        "left_out": dict(summary.left_out) | dict.fromkeys(summary.columns_left_out, 1),
        "first": [_as_json(sentence) for sentence in checked.sentences[:_FIRST_SENTENCES]],
        "labels": dict(checked.label_counts.most_common()),
        "ill_formed": _findings(checked.ill_formed),
        "lost": _findings(summary.lost_spans),
        "conflicts": _findings(checked.conflicts()),
    }
    if dev is not None:
        dev_options = replace(read_options, inputs=table.width, layout=corpus.layout)
        dev_corpus = ParsedCorpus.read(dev, dev_options)
        purpose = Purpose.SCORING if dev_corpus.has_labels else Purpose.TAGGING
        dev_table = dev_corpus.table(tokeniser, purpose)
        checked_dev = _CheckedCorpus(dev_table, dev_corpus.summary, scheme, unlabelled)
        report["dev"] = _comparison(checked, checked_dev)
    return report


class _CheckedCorpus:
    """A corpus's sentences with their places, and what its labels come to."""

    def __init__(
        self, table: Table, summary: ReadSummary, scheme: str, unlabelled: str | None
    ) -> None:
        self.summary = summary
        sentences = table.sentences()
        if table.sentence_labels is not None:
            for sentence, label in zip(sentences, table.sentence_labels.tolist(), strict=True):
                sentence.label = label
        filled = np.flatnonzero(np.diff(table.bounds))
        self.sentences = [sentences[number] for number in filled]
        self.places = [table.place(first) for first in table.bounds[filled].tolist()]
        self.scheme: str | None = None
        #: Of each plain label, or of each type of span.
        self.label_counts = Counter(each.label for each in self.sentences if each.label is not None)
        self.ill_formed: list[str] = []
        if table.labels is not None:
            self._check_token_labels(table, table.labels, scheme, unlabelled)

    def _check_token_labels(
        self, table: Table, labels: Strings, scheme: str, unlabelled: str | None
    ) -> None:
        evidence = scheme_evidence(table, unlabelled)
        self.summary.name_labels(evidence, scheme)
        self.scheme = evidence.choose_scheme(scheme)
        if self.scheme is None:
            self.label_counts.update(evidence.counts)
            return
        tags = Annotation.of(labels, table.bounds, table.place, unlabelled).tags(self.scheme)
        spans = tags.spans()
        self.label_counts.update(type_name(tags.suffixes[n]) for n in spans.type_ids.tolist())
        self.label_counts.update(span.label for span in table.extra_spans or ())
        ill_formed = spans.take(~tags.well_formed(spans, self.scheme))
        self.ill_formed = _describe_spans(ill_formed, table, labels)

    def conflicts(self) -> list[str]:
        """Describe each sentence that is labelled otherwise where it comes again."""
        first_numbers: dict[tuple[str, ...], int] = {}
        conflicts: dict[tuple[str, ...], str] = {}
        for number, sentence in enumerate(self.sentences):
            words = tuple(sentence.tokens)
            first = first_numbers.setdefault(words, number)
            if first == number or words in conflicts or not any(words):  # Frames have no words.
                continue
            difference = _difference(self.sentences[first], sentence)
            if difference is not None:
                conflicts[words] = f"{self.places[number]}: {difference} at {self.places[first]}"
        return list(conflicts.values())


def _difference(first: Sentence, again: Sentence) -> str | None:
    """Say how a sentence's labels differ from those that it had first, if they do."""
    if first.label != again.label:
        return f"the text is {again.label} here and {first.label}"
    for token, old, new in zip(first.tokens, first.labels or (), again.labels or (), strict=False):
        if old != new and isinstance(old, str) and isinstance(new, str):
            return f"{token!r} is {new} here and {old}"
    return None


def _describe_spans(spans: Spans, table: Table, labels: Strings) -> list[str]:
    descriptions = []
    for start, end in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True):
        words = " ".join(table.columns[0].text(token) for token in range(start, end))
        tags = " ".join(labels.text(token) for token in range(start, end))
        descriptions.append(f"{table.place(start)}: {words!r} is labelled {tags}")
    return descriptions


def _comparison(corpus: _CheckedCorpus, dev: _CheckedCorpus) -> dict[str, Any]:
    """Return what held-out data shares with a corpus, and what is new in it."""
    first_places: dict[tuple[str, ...], str] = {}
    for sentence, place in zip(corpus.sentences, corpus.places, strict=True):
        first_places.setdefault(tuple(sentence.tokens), place)
    shared = []
    for sentence, place in zip(dev.sentences, dev.places, strict=True):
        words = tuple(sentence.tokens)
        if words in first_places and any(words):
            shared.append(f"{place}: this is also at {first_places[words]}")

    vocabulary = {token for sentence in corpus.sentences for token in sentence.tokens}
    new_count = sum(token not in vocabulary for each in dev.sentences for token in each.tokens)
    return {
        "summary": str(dev.summary),
        "sentences": len(dev.sentences),
        "shared": _findings(shared),
        "new_labels": sorted(dev.label_counts.keys() - corpus.label_counts.keys()),
        "new_words": new_count / (dev.summary.tokens or 1),
    }


def _findings(descriptions: list[str]) -> dict[str, Any]:
    return {"count": len(descriptions), "examples": descriptions[:_MOST_EXAMPLES]}


def _as_json(sentence: Sentence) -> dict[str, Any]:
    """Return the tokens, extra inputs and labels that a sentence has."""
    fields = {
        "tokens": sentence.tokens,
        "columns": sentence.columns,
        "labels": json_labels(sentence.labels or ()),
        "label": sentence.label,
    }
    return {name: value for name, value in fields.items() if value}
