"""Giving a tagger a segmenter of its own, where its corpus can teach one."""

from collections.abc import Callable

from zengo.base.parallel import Workers
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import OverChunks, ParsedChunk
from zengo.corpus.segmenting.defaults import C1, C2_CANDIDATES, MAX_ITERATIONS
from zengo.corpus.tokenising.tokeniser import Tokeniser

#: In a script with spaces, rules do better than a segmenter that has seen fewer words.
_FEWEST_WORDS = 10_000
#: In any other, a segmenter of fewer would split at random, and it is better to refuse raw text.
_FEWEST_UNSPACED_WORDS = 50
#: In characters. More text would cost time and gain next to nothing.
_MOST_TEXT = 4_000_000


def with_own_segmenter(
    by_rules: Tokeniser,
    over: OverChunks,
    workers: Workers,
    report: Callable[[int], None],
) -> Tokeniser:
    """Return a segmenter for a treebank or for words of an unspaced script, and else the rules.

    `report` is given the number of each iteration.
    """
    is_unspaced = bool(by_rules.rules.word_length)
    if type(by_rules) is not Tokeniser or not all(over(_can_teach, is_unspaced)):
        return by_rules
    # Other corpora are trained on sooner without these.
    from zengo.corpus.segmenting.training import SegmenterTrainer
    from zengo.corpus.tokenising.segmenter_examples import examples_in, shows_raw_text
    from zengo.corpus.tokenising.segmenting_tokeniser import SegmentingTokeniser

    examples = []
    length = 0
    for example in (each for chunk in over(examples_in) for each in chunk):
        examples.append(example)
        length += len(example.text)
        if length > _MOST_TEXT:
            break
    fewest_words = _FEWEST_UNSPACED_WORDS if is_unspaced else _FEWEST_WORDS
    has_enough = sum(len(example.words) for example in examples) >= fewest_words
    if not (has_enough and shows_raw_text(examples)):
        return by_rules
    model = SegmenterTrainer(examples, [], workers).fit(
        C1, C2_CANDIDATES[0], MAX_ITERATIONS, report
    )
    segmenting = SegmentingTokeniser(model).with_cuts(by_rules.cuts)
    return segmenting.with_sentence_rules(by_rules.sentence_rules)


def _can_teach(chunk: ParsedChunk, is_unspaced: bool) -> bool:
    """Tell whether a chunk shows words in their raw text, with no other inputs beside them."""
    if chunk.table is not None:
        shows_text = chunk.with_texts is not None or is_unspaced
        return chunk.table.width == 1 and shows_text
    items = [record.item for record in chunk.records]
    lacks_tokens = any(isinstance(item, Document) and item.given_tokens is None for item in items)
    return is_unspaced and not lacks_tokens and not any(item.columns for item in items)
