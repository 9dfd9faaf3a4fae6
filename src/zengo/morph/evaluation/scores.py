"""Scoring an analysis by span."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from zengo.base.errors import InputError
from zengo.morph.dictionary.features import Names, names_for
from zengo.morph.evaluation.gold import Gold, Reading
from zengo.spans.metrics import scores_from

LEVELS = "segmentation", "pos", "pos2", "tag"
#: A word as a token has it: its surface, fields, start and end.
Word = tuple[str, Sequence[str], int, int]


def score_analyses(
    gold: Gold, analyses: Iterable[Sequence[Word]], names: Names, layout: Names | None = None
) -> dict[str, Any]:
    """A word is right at a level if its span is, and so is its part of speech; that and its
    subdivision; or its whole tag. `layout` names the analyses' fields, if `names` does not."""
    readings, correct, found = gold.readings(names), Counter[str](), 0
    spans = [*zip(gold.starts.tolist(), gold.ends.tolist(), strict=True)]
    ids, tags = gold.ids.tolist(), dict[Any, tuple[str, ...]]()
    for (first, last), words in zip(pairwise(gold.bounds.tolist()), analyses, strict=True):
        truth = dict(zip(spans[first:last], ids[first:last], strict=True))
        found = found + len(words)
        for _, fields, start, end in words:
            if (start, end) in truth:
                wanted = readings[truth[start, end]]
                tag = tags[fields] = tags.get(fields) or Reading.of(fields, layout or names).tag
                whole = wanted.allows(tag, gold.partial)
                right = (
                    True,
                    whole or wanted.tag[:1] == tag[:1],
                    whole or wanted.tag[:2] == tag[:2],
                    whole,
                )
                correct.update(level for level, fits in zip(LEVELS, right, strict=True) if fits)
    levels = LEVELS if any(reading.tag for reading in readings) else LEVELS[:1]
    return {
        "sentences": len(gold.texts),
        "words": len(ids),
        "levels": {level: scores_from(correct[level], found, len(ids)) for level in levels},
    }


def score_file(gold: Gold, guess: Gold) -> dict[str, Any]:
    """Another tool's output. It need not keep spaces, so words are placed by their letters."""
    if len(gold.texts) != len(guess.texts):
        raise InputError(
            f"there are {len(gold.texts):,} gold sentences but {len(guess.texts):,} predicted"
        )
    analyses, names = [], names_for(statistics.mode(len(fields) for _, fields in guess.kinds))
    for s, (text, (first, last)) in enumerate(
        zip(gold.texts, pairwise(guess.bounds), strict=True), 1
    ):
        words, end = list[Word](), 0
        for surface, fields in (guess.kinds[kind] for kind in guess.ids[first:last]):
            start = text.find(surface, end)
            if start < 0 or text[end:start].strip():
                break
            words.append((surface, fields, start, end := start + len(surface)))
        if len(words) < last - first or text[end:].strip():
            raise InputError(f"sentence {s}: the predicted words do not spell the gold sentence")
        analyses.append(words)
    return score_analyses(gold, analyses, names, guess.names)


def score_predictions(gold: Any, predictions: Any, encoding: Any = "utf-8") -> dict[str, Any]:
    """Score another tool's analyses against a gold corpus. Both are files or folders."""
    return score_file(Gold.of(gold, encoding), Gold.of(predictions, encoding))
