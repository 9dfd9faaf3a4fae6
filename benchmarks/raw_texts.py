"""Documents as people have them, made from corpora of tokens. Nothing here imports zengo."""

import gzip
import itertools
import re
import textwrap

from workloads import DATA, sentences_of

SENTENCES_IN_A_PARAGRAPH = 4
PARAGRAPHS_IN_A_DOCUMENT = 3
WIDTH = 72


def column_sentences(path):
    """Each sentence as (words, spans), where a span is (first word, end, type)."""
    with gzip.open(DATA / path, "rt", encoding="utf-8") as lines:
        sentences = list(sentences_of(lines))
    return [([row[0] for row in rows], spans_of([row[-1] for row in rows])) for rows in sentences]


def spans_of(labels):
    spans = []
    for position, label in enumerate(labels):
        if label[0] in "BS":
            spans.append([position, position + 1, label[2:]])
        elif label != "O":
            spans[-1][1] = position + 1
    return spans


def english_space(words, i):
    """The white space that a writer of English would put before word i."""
    previous, word = words[i - 1], words[i]
    is_in_number = i > 1 and previous in ".," and words[i - 2].isdigit() and word.isdigit()
    is_attached = word in ".,;:!?)]%-/'" or previous in "([-/" or (previous, word) == ("'", "s")
    return "" if is_attached or is_in_number else " "


def no_space(words, i):
    return ""


def batched(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def documents_of(sentences, space_before, wrap=True):
    """Each document as (text, spans at character offsets)."""
    documents = []
    for group in batched(sentences, SENTENCES_IN_A_PARAGRAPH * PARAGRAPHS_IN_A_DOCUMENT):
        paragraphs = []
        for paragraph in batched(group, SENTENCES_IN_A_PARAGRAPH):
            texts = [
                "".join((space_before(words, i) if i else "") + w for i, w in enumerate(words))
                for words, _ in paragraph
            ]
            text = ("" if space_before is no_space else " ").join(texts)
            paragraphs.append(textwrap.fill(text, WIDTH) if wrap else text)
        text = "\n\n".join(paragraphs)
        documents.append((text, placed_spans(text, group)))
    return documents


def placed_spans(text, sentences):
    """Find spans in a text that has these sentences' characters, and any white space."""
    visible = [match.start() for match in re.finditer(r"\S", text)]
    spans = []
    start = 0
    for words, its_spans in sentences:
        edges = list(itertools.accumulate(map(len, words), initial=start))
        spans += [(visible[edges[a]], visible[edges[b] - 1] + 1, kind) for a, b, kind in its_spans]
        start = edges[-1]
    return spans


def treebank_paragraphs(path):
    """Each paragraph as (text, words, sentences). A word is (start, end, UPOS).

    Without marks for paragraphs, each sentence is one.
    """
    with gzip.open(DATA / path, "rt", encoding="utf-8") as file:
        blocks = file.read().strip().split("\n\n")
    has_marks = any("# newpar" in block for block in blocks)
    paragraphs = []
    for block in blocks:
        if not has_marks or re.search("^# new(par|doc)", block, re.MULTILINE):
            paragraphs.append([])
        paragraphs[-1].append([line.split("\t") for line in block.split("\n") if line[0] != "#"])
    return [raw_paragraph(sentences) for sentences in paragraphs]


def raw_paragraph(sentences):
    text = ""
    words = []
    extents = []
    for rows in sentences:
        start = len(text)
        last_of_range, range_misc = 0, ""
        for number, form, _, upos, *_, misc in rows:
            if "-" in number:
                last_of_range, range_misc = int(number.split("-")[1]), misc
            elif number.isdigit():
                words.append((len(text), len(text) + len(form), upos))
                if int(number) <= last_of_range:
                    misc = range_misc if int(number) == last_of_range else "SpaceAfter=No"
                text += form + ("" if "SpaceAfter=No" in misc else " ")
        extents.append((start, words[-1][1]))
    return text.rstrip(), words, extents


def f1(gold, predicted):
    """The F1, in percent, of two lists that each have a collection of spans for each text."""
    pairs = list(zip(map(set, gold), map(set, predicted), strict=True))
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
