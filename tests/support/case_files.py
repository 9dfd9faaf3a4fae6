"""The files in `tests/data/cases`, most of which hold the sentences of its plain.txt."""

import zengo
from tests.support.paths import DATA

CASES = DATA / "cases"


def _plain_sentences():
    """Return the tokens and labels of each sentence of plain.txt, read without zengo."""
    sentences = []
    for text in (CASES / "plain.txt").read_text().strip().split("\n\n"):
        rows = [line.split("\t") for line in text.splitlines()]
        sentences.append(([token for token, _ in rows], [label for _, label in rows]))
    return sentences


PLAIN = _plain_sentences()


def read_case(name, **options):
    """Return the tokens and labels of each sentence of a case."""
    return [(sentence.tokens, sentence.labels) for sentence in zengo.read(CASES / name, **options)]
