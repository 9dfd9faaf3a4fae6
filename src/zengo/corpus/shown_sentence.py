"""`ShownSentence`: a sentence of a corpus that shows its raw text, as a treebank does."""

from dataclasses import dataclass, field

from zengo.corpus.sentence import Sentence

PARAGRAPH_BREAK = "\n\n"


@dataclass
class ShownSentence(Sentence):
    """It has a `text` and `offsets`, and may know what came after that text."""

    #: A `PARAGRAPH_BREAK`, a space or nothing. It is None if the corpus does not say.
    space_after: str | None = field(default=None, repr=False, compare=False)
