"""The raw text of CoNLL-U: its `# text` comments, its `SpaceAfter=No` and its paragraphs."""

import re
from collections.abc import Iterator

import numpy as np

from zengo.base.arrays import Array, split_list
from zengo.corpus.formats.shared.document_marks import by_next_sentence
from zengo.corpus.formats.shared.misc_field import NO_SPACE
from zengo.corpus.io.fields import Lines
from zengo.corpus.sentence import PARAGRAPH_BREAK, Sentence, aligned_offsets
from zengo.corpus.table import Table
from zengo.corpus.text.characters import Offsets
from zengo.corpus.text.unspaced import usual_space_after

_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(?P<text>.*\S)")
_NEW_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")


def shown_sentences(
    table: Table, lines: Lines, tokens: Array, comments: Array, columns: list[str]
) -> Iterator[Sentence]:
    """Yield a table's sentences, each with the text in its comment if that has the same words.

    `tokens` and `comments` are the numbers of their lines, and `columns` names the fields.
    """
    first_lines = tokens[table.bounds[:-1]]
    comment_texts = {line: lines.text(line) for line in comments.tolist()}
    matches = ((line, _TEXT_COMMENT.match(text)) for line, text in comment_texts.items())
    texts = by_next_sentence({line: match["text"] for line, match in matches if match}, first_lines)
    marks = {line: True for line, text in comment_texts.items() if _NEW_PARAGRAPH.match(text)}
    paragraph_starts = by_next_sentence(marks, first_lines)
    spaces = split_list(_spaces_after(table, lines, tokens, columns), table.bounds)

    for number, sentence in enumerate(table.sentences()):
        text = texts.get(number)
        offsets = None if text is None else aligned_offsets(text, sentence.tokens)
        if offsets is None:
            text, offsets = _spaced_text(sentence.tokens, spaces[number])
        if number + 1 in paragraph_starts:
            space_after = PARAGRAPH_BREAK
        elif paragraph_starts and spaces[number]:
            space_after = spaces[number][-1]
        else:  # Without paragraphs, SpaceAfter=No on a last word may mean only that the text ended.
            space_after = usual_space_after(text or "")
        yield Sentence(
            sentence.tokens, sentence.labels, text=text, offsets=offsets, space_after=space_after
        )


def _spaces_after(table: Table, lines: Lines, tokens: Array, columns: list[str]) -> list[str]:
    """Return a space or nothing for each word."""
    if "misc" not in columns:
        return [" "] * len(tokens)
    misc = columns.index("misc")
    spaces = [_space_after(field) for field in lines.field(tokens, misc).tolist()]
    if "id" not in columns or "form" not in columns:
        return spaces

    rows = np.flatnonzero(lines.counts == len(columns))
    ranges = lines.where(rows, columns.index("id"), lambda id: "-" in id)
    ids, forms, fields = (
        lines.field(ranges, columns.index(name)).tolist() for name in ("id", "form", "misc")
    )
    first_words = tokens.searchsorted(ranges).tolist()
    for first, id, form, field in zip(first_words, ids, forms, fields, strict=True):
        first_id, last_id = map(int, id.split("-"))
        words = table.columns[0].take(slice(first, first + last_id - first_id + 1)).tolist()
        if words:
            # "don't" is "do" and "n't" end to end, but "du" is nowhere in "de le".
            inner_space = "" if "".join(words) == form else " "
            spaces[first : first + len(words)] = [inner_space] * len(words)
            spaces[first + len(words) - 1] = _space_after(field)
    return spaces


def _space_after(misc_field: str) -> str:
    return "" if NO_SPACE in misc_field else " "


def _spaced_text(words: list[str], spaces: list[str]) -> tuple[str, list[Offsets]]:
    """Return the words with these spaces between them, and where each word lies."""
    offsets = []
    start = 0
    for word, space in zip(words, spaces, strict=True):
        offsets.append((start, start + len(word)))
        start += len(word) + len(space)
    text = "".join(word + space for word, space in zip(words, spaces, strict=True))
    return text.removesuffix(" "), offsets
