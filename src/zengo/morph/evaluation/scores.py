"""Scoring analyses by span against a gold corpus."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypedDict

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.morph.dictionary.features import FieldNames, field_names_for
from zengo.morph.evaluation.gold import GoldCorpus, Morphology, Tag, WordType
from zengo.morph.evaluation.readers import read_gold
from zengo.spans.evaluation import Scores, precision_recall_f1

#: A word is right at a level if its span is right, and so is: nothing more; its part of speech;
#: that and its first subdivision; its whole tag.
_LEVELS = "segmentation", "pos", "pos2", "tag"

#: A predicted word as a `Token` has it: its surface, fields, start and end.
PredictedWord = tuple[str, tuple[str, ...], int, int]


class AnalysisScores(TypedDict):
    """The dict that `Analyzer.evaluate` returns, and describes."""

    sentences: int
    words: int
    levels: dict[str, Scores]


def score_analyses(
    gold: GoldCorpus,
    analyses: Iterable[Sequence[PredictedWord]],
    dictionary_names: FieldNames,
    predicted_names: FieldNames,
) -> AnalysisScores:
    """Score an analysis of each gold sentence.

    `predicted_names` are those of the predicted words' fields. `dictionary_names` are those of the
    gold words' fields, if the corpus's format does not name them.
    """
    gold_tags = [morphology.tag for morphology in gold.morphologies(dictionary_names)]
    spans = list(zip(gold.starts.tolist(), gold.ends.tolist(), strict=True))
    type_ids = gold.type_ids.tolist()
    predicted_tags: dict[tuple[str, ...], Tag] = {}
    n_correct = Counter[str]()
    n_predicted = 0
    for (first, last), words in zip(pairwise(gold.bounds.tolist()), analyses, strict=True):
        type_at_span = dict(zip(spans[first:last], type_ids[first:last], strict=True))
        n_predicted += len(words)
        for _, fields, start, end in words:
            if (start, end) not in type_at_span:
                continue
            if fields not in predicted_tags:
                predicted_tags[fields] = Morphology.of(fields, predicted_names).tag
            gold_tag = gold_tags[type_at_span[start, end]]
            n_correct.update(_correct_levels(gold, gold_tag, predicted_tags[fields]))

    levels = _LEVELS if any(gold_tags) else ("segmentation",)
    return {
        "sentences": len(gold.texts),
        "words": gold.n_words,
        "levels": {
            level: precision_recall_f1(n_correct[level], n_predicted, gold.n_words)
            for level in levels
        },
    }


def score_predictions(
    gold: FilePath | Iterable[FilePath],
    predictions: FilePath | Iterable[FilePath],
    encoding: Encoding = "utf-8",
) -> AnalysisScores:
    """Score another tool's analyses against a gold corpus. Both are files or folders."""
    gold_corpus = read_gold(gold, encoding)
    predicted = read_gold(predictions, encoding)
    if len(gold_corpus.texts) != len(predicted.texts):
        raise InputError(
            f"there are {len(gold_corpus.texts):,} gold sentences "
            f"but {len(predicted.texts):,} predicted"
        )

    analyses = []
    sentences = zip(gold_corpus.texts, pairwise(predicted.bounds), strict=True)
    for number, (text, (first, last)) in enumerate(sentences, 1):
        word_types = [predicted.types[type_id] for type_id in predicted.type_ids[first:last]]
        words = _placed_in(text, word_types)
        if words is None:
            raise InputError(
                f"sentence {number}: the predicted words do not spell the gold sentence"
            )
        analyses.append(words)

    n_fields = statistics.mode(len(word_type.fields) for word_type in predicted.types)
    names = field_names_for(n_fields)
    return score_analyses(gold_corpus, analyses, names, predicted.field_names or names)


def _correct_levels(gold: GoldCorpus, gold_tag: Tag, tag: Tag) -> tuple[str, ...]:
    """Return the levels at which a word is right, given that its span is."""
    if gold.tag_matches(gold_tag, tag):
        return _LEVELS
    if gold_tag[:2] == tag[:2]:
        return "segmentation", "pos", "pos2"
    if gold_tag[:1] == tag[:1]:
        return "segmentation", "pos"
    return ("segmentation",)


def _placed_in(text: str, word_types: list[WordType]) -> list[PredictedWord] | None:
    """Find words in a text by their letters, since other tools drop spaces. None is a mismatch."""
    words: list[PredictedWord] = []
    end = 0
    for surface, fields in word_types:
        start = text.find(surface, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(surface)
        words.append((surface, fields, start, end))
    return None if text[end:].strip() else words
