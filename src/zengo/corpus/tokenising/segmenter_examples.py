"""From a corpus of any format to the paragraphs that a segmenter learns from.

A treebank shows its raw text. A corpus of Chinese, Japanese or Thai words need not, since the text
is just the words end to end. Any other corpus of tokens does not say where its spaces were.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from zengo.base.errors import InputError
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.segmenting.examples import Example
from zengo.corpus.sentence import PARAGRAPH_BREAK, Sentence, with_text
from zengo.corpus.text.characters import (
    Offsets,
    is_ideographic,
    is_mostly_unspaced,
    typical_word_length,
)
from zengo.corpus.text.unspaced import as_unspaced_text, usual_space_after

#: In characters. Sentences are not joined beyond this, so that threads can share the paragraphs.
_LONGEST_PARAGRAPH = 5000
#: In raw text, at least this share of the words touch the next, as a word does its comma.
_LEAST_TOUCHING_SHARE = 0.02
#: Tokens whose mean length is this many times a typical word's are clauses.
_MOST_WORD_LENGTHS = 3
_SAMPLE_EXAMPLES = 200
#: The prefixes of labels on characters that open a word, and of those that go on with one.
_OPENING_PREFIXES = "BSU"
_OTHER_PREFIXES = "IMEL"


def examples_in(chunk: ParsedChunk) -> list[Example]:
    """Return the paragraphs of a chunk."""
    examples = []
    sentences: list[Sentence] = []
    for number, record in enumerate(chunk.all_records(with_texts=True)):
        item = record.item
        if number in chunk.document_ids and sentences:
            sentences[-1] = replace(sentences[-1], space_after=PARAGRAPH_BREAK)
        if isinstance(item, Sentence):
            sentences += [_with_raw_text(item)] if item.tokens else []
        elif item.given_tokens is None:
            lines = map(str.split, item.text.splitlines())
            sentences += [_with_raw_text(Sentence(words)) for words in lines if words]
        elif item.given_sentences is None:
            examples.append(Example(item.text, item.given_tokens, sentences=[]))
        else:
            sentences += map(_with_raw_text, _sentences_of(item))
    return examples + list(_paragraphs(sentences))


def shows_raw_text(examples: Sequence[Example]) -> bool:
    """Tell whether the texts are as people write them, and not tokens with spaces between."""
    pairs = list(chain.from_iterable(pairwise(example.words) for example in _sample(examples)))
    touching = sum(end == start for (_, end), (start, _) in pairs)
    return touching > _LEAST_TOUCHING_SHARE * len(pairs)


def require_words(examples: Sequence[Example], name: str) -> None:
    """Refuse a corpus from which words cannot be learnt. `name` is what the message calls it."""
    sample = _sample(examples)
    words = [example.text[start:end] for example in sample for start, end in example.words]
    if not words:
        raise InputError(f"{name} has no words")
    letters = "".join(words)
    longest_mean = _MOST_WORD_LENGTHS * typical_word_length(letters)
    are_clauses = is_mostly_unspaced(letters) and len(letters) > longest_mean * len(words)
    if are_clauses or not shows_raw_text(examples):
        raise InputError(
            f"{name} does not show how raw text is split into words; give a treebank with its "
            "text, texts with their tokens, or the words of a script that has no spaces"
        )


def _sample(examples: Sequence[Example]) -> Sequence[Example]:
    return examples[:: len(examples) // _SAMPLE_EXAMPLES + 1]


def _sentences_of(document: Document) -> Iterator[Sentence]:
    """Yield the sentences of a document that has its own tokens and sentences."""
    tokens = iter(document.given_tokens or ())
    token = next(tokens, None)
    sentences = document.given_sentences or []
    next_starts = [start for start, _ in sentences[1:]]
    for number, (start, end) in enumerate(sentences):
        offsets = []
        while token is not None and token[0] < end:
            offsets.append((max(token[0] - start, 0), min(token[1], end) - start))
            token = next(tokens, None)
        text = document.text[start:end]
        if number < len(next_starts):
            space_after = _space_between_sentences(document.text[end : next_starts[number]])
        else:
            # A corpus without document marks is read as a document for each sentence.
            space_after = PARAGRAPH_BREAK if next_starts else None
        if offsets:
            words = [text[left:right] for left, right in offsets]
            yield Sentence(words, text=text, offsets=offsets, space_after=space_after)


def _space_between_sentences(gap: str) -> str | None:
    """Return None for one line break, which is only how a corpus was written out."""
    line_breaks = gap.count("\n")
    if line_breaks == 0:
        return gap and " "
    return PARAGRAPH_BREAK if line_breaks > 1 else None


def _with_raw_text(sentence: Sentence) -> Sentence:
    """Return a sentence that has a text, which is as near to the raw one as can be known."""
    space_after = sentence.space_after
    words = _words_of(sentence)
    spaced = with_text(sentence)
    text = spaced.text or ""
    offsets = spaced.offsets or []
    has_touching_words = any(end == start for (_, end), (start, _) in pairwise(offsets))
    is_raw = has_touching_words and len(words) == len(offsets)
    if not is_raw and (len(words) < len(offsets) or is_mostly_unspaced(text)):
        text, offsets = as_unspaced_text(words)
        if not is_ideographic(text[-1]):
            # In Thai, a space between sentences would be the only space that the model ever saw.
            space_after = PARAGRAPH_BREAK
    return Sentence(words, text=text, offsets=offsets, space_after=space_after)


def _words_of(sentence: Sentence) -> list[str]:
    """Return its tokens, or the words that labels such as B, M, E and S make of its characters."""
    if not all(isinstance(token, str) for token in sentence.tokens) or sentence.frames is not None:
        raise InputError("a segmenter learns from words, each of which must be a string")
    labels = [str(label) for label in sentence.labels or ()]
    prefixes = {label[0] if label[1:2] in ("", "-", "_") else "?" for label in labels if label}
    are_characters = all(len(token) == 1 for token in sentence.tokens)
    if not (are_characters and prefixes and prefixes <= {*_OPENING_PREFIXES, *_OTHER_PREFIXES}):
        return sentence.tokens
    words: list[str] = []
    for character, label in zip(sentence.tokens, labels, strict=True):
        if label[:1] in _OPENING_PREFIXES or not words:
            words.append(character)
        else:
            words[-1] += character
    return words


def _paragraphs(sentences: Iterable[Sentence]) -> Iterator[Example]:
    """Join sentences that have texts, with what stood between them or else what usually does."""
    paragraph = Example("", [], [])
    for sentence in sentences:
        text = sentence.text or ""
        space_after = sentence.space_after
        if space_after is None:
            space_after = usual_space_after(text)
        shift = len(paragraph.text)
        paragraph.words.extend(_shifted(sentence.offsets or (), shift))
        paragraph.sentences.append((shift, shift + len(text)))
        paragraph = paragraph._replace(text=paragraph.text + text + space_after)
        if space_after == PARAGRAPH_BREAK or len(paragraph.text) > _LONGEST_PARAGRAPH:
            yield paragraph
            paragraph = Example("", [], [])
    if paragraph.words:
        yield paragraph


def _shifted(offsets: Iterable[Offsets], shift: int) -> Iterator[Offsets]:
    return ((start + shift, end + shift) for start, end in offsets)
