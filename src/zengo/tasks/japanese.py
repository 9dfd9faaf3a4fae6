"""Raw Japanese text as a tagger's sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zengo.base.errors import InputError
from zengo.corpus.knp import INPUT_FIELDS
from zengo.corpus.sentence import Sentence
from zengo.corpus.tokeniser import Tokeniser
from zengo.morph.fields import BLANK, JUMAN

if TYPE_CHECKING:
    from zengo.morph.analyzer import Analyzer


class AnalysingTokeniser(Tokeniser):
    """Gives a model of one column the words, and a model of KNP files their JUMAN tags too."""

    analyses = True

    def __init__(self, analyzer: "Analyzer", columns: int) -> None:
        super().__init__()
        self._analyzer, self._fields = analyzer, INPUT_FIELDS[: columns - 1]
        if columns not in (1, 1 + len(INPUT_FIELDS)):
            raise InputError(f"the model reads {columns} columns, which an analyser cannot fill")
        if self._fields and analyzer.fields != JUMAN:
            raise InputError("this model reads the tags of KNP files; use a JUMAN dictionary")

    def split(self, texts: Sequence[str]) -> list[Sentence]:
        return [
            Sentence(
                [token.surface for token in tokens],
                None,
                [[token.features.get(name) or BLANK for token in tokens] for name in self._fields],
                tokens.text,
                [(token.start, token.end) for token in tokens],
            )
            for tokens in (
                map(self._analyzer, texts) if len(texts) < 8 else self._analyzer.analyze(texts)
            )
        ]
