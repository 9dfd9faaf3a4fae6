"""From what `Segmenter.fit` is given to a trained tokeniser, and that tokeniser's scores."""

from functools import partial
from typing import Any

from zengo.base.errors import InputError
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.process import no_collection
from zengo.base.sequences import bounds_in
from zengo.corpus.document import Document
from zengo.corpus.loading.arguments import is_corpus
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.loading.summary import LOGGER, counted
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.resources.word_lists import read_words
from zengo.corpus.segmenting.defaults import C2_CANDIDATES
from zengo.corpus.segmenting.examples import Example, LabelledText
from zengo.corpus.segmenting.scoring import SENTENCE, WORD
from zengo.corpus.segmenting.training import SegmenterTrainer
from zengo.corpus.tokenising.pieces import LONGEST_PIECE
from zengo.corpus.tokenising.segmenter_examples import examples_in, require_words
from zengo.corpus.tokenising.segmenting_tokeniser import SegmentingTokeniser
from zengo.spans.evaluation import Scores, precision_recall_f1
from zengo.tasks.progress import Progress, ProgressCallback
from zengo.tasks.tagging.data.inputs import as_sentence, listed_items
from zengo.tasks.tagging.segmenter_options import SegmenterOptions


def fit_segmenter(
    corpus: Any,
    dev: Any,
    options: SegmenterOptions,
    read_options: ReadOptions,
    workers: Workers,
    progress: ProgressCallback,
) -> tuple[SegmentingTokeniser, dict[str, Any]]:
    """Return the best tokeniser, and the summary of its training."""
    words = options.words or []
    if isinstance(words, str):
        words = read_words(words, read_options.encoding)
    examples = read_examples(corpus, read_options)
    dev_examples = None if dev is None else read_examples(dev, read_options)
    if options.c2 is not None:
        candidates: tuple[float, ...] = (options.c2,)
    else:
        candidates = C2_CANDIDATES[:1] if dev is None else C2_CANDIDATES

    trainer = SegmenterTrainer(examples, words, workers)
    counts = {
        "words": sum(len(example.words) for example in examples),
        "sentences": sum(len(example.sentences) for example in examples),
    }
    trials = []
    for stage, c2 in enumerate(candidates):
        description = f"segmenter c1={options.c1:g} c2={c2:g}"
        start = Progress(stage, len(candidates), description, 0, options.max_iterations)
        model = trainer.fit(
            options.c1, c2, options.max_iterations, partial(_report, progress, start)
        )
        tokeniser = SegmentingTokeniser(model)
        summary: dict[str, Any] = counts | {"c1": options.c1, "c2": c2}
        if dev_examples is not None:
            summary["dev_score"] = segmenter_scores(tokeniser, dev_examples, workers)["words"]["f1"]
        trials.append((tokeniser, summary))
    return max(trials, key=lambda trial: trial[1].get("dev_score", 0))


def _report(progress: ProgressCallback, start: Progress, iteration: int) -> None:
    progress(start._replace(iteration=iteration))


@no_collection()
def read_examples(data: Any, options: ReadOptions) -> list[Example]:
    """Return the paragraphs of a corpus, or refuse one that does not show its words."""
    if is_corpus(data):
        corpus = ParsedCorpus.read_all(data, options)
    elif isinstance(data, str):
        raise InputError("pass a list of sentences, or for a file, a pathlib.Path")
    else:
        records = [_record_of(item, number) for number, item in enumerate(listed_items(data))]
        corpus = ParsedCorpus.of(ParsedChunk(records=records), options)
    examples = [example for chunk in corpus.over(examples_in) for example in chunk]
    name = corpus.summary.name
    require_words(examples, name or "the corpus")
    if name:
        words = counted(sum(len(example.words) for example in examples), "word")
        LOGGER.info("read %s as %s in %s", name, words, counted(len(examples), "paragraph"))
    return examples


def _record_of(item: Any, number: int) -> Record:
    if isinstance(item, str):
        item = Document(item)
    elif not isinstance(item, Document):
        item = as_sentence(item, number)
    return Record(item, f"sequence {number}")


def segmenter_scores(
    tokeniser: SegmentingTokeniser, examples: list[Example], workers: Workers
) -> dict[str, Scores]:
    """Return the scores of the words, and of the sentences if the examples show any."""
    ranges = shard_ranges(bounds_in([example.text for example in examples]), LONGEST_PIECE)
    shards = [examples[first:end] for first, end in ranges]
    by_shard = workers.map(partial(_match_counts, tokeniser), shards)
    shows_sentences = any(len(example.sentences) > 1 for example in examples)
    levels = ["words", "sentences"] if shows_sentences else ["words"]
    return {
        level: precision_recall_f1(*map(sum, zip(*(each[level] for each in by_shard), strict=True)))
        for level in levels
    }


def _match_counts(
    tokeniser: SegmentingTokeniser, examples: list[Example]
) -> dict[str, tuple[int, int, int]]:
    """Count the right, the predicted and the gold stretches of each level."""
    running, labels = LabelledText.of(examples)
    found = tokeniser.running_tokens(running)
    levels = {"words": (WORD, found.starts), "sentences": (SENTENCE, found.sentence_starts)}
    counts = {}
    for level, (label, predicted_starts) in levels.items():
        predicted, gold = (
            set(zip(starts.tolist(), running.ends_of(starts).tolist(), strict=True))
            for starts in (predicted_starts, (labels >= label).nonzero()[0])
        )
        counts[level] = len(predicted & gold), len(predicted), len(gold)
    return counts
