"""Scores from a CRF over built-in features."""

from dataclasses import dataclass, replace
from typing import Self

from zengo.base.arrays import Array
from zengo.base.modelfile import Contents
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.table import Table
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Model
from zengo.crf.templates import Templates
from zengo.engine.links import Links


@dataclass(frozen=True)
class FeatureScoring:
    templates: Templates
    lexicon: Lexicon
    crf: Model

    @property
    def columns(self) -> int:
        return self.templates.columns

    @property
    def links(self) -> Links:
        return self.crf.links

    def scores(self, table: Table) -> Array:
        columns = table.word_columns(self.columns)
        return self.templates.scores(columns, table.bounds, self.lexicon.view, self.crf)

    def cooled(self, temperature: float) -> Self:
        return replace(self, crf=self.crf.cooled(temperature))

    def reads_as_input(self, labels: list[str]) -> bool:
        names = [f"column{self.columns}[0]={label}" for label in labels]
        return bool((self.crf.attributes.find(Strings.of(names)) != ABSENT).any())

    def contents(self) -> Contents:
        config = {"templates": self.templates.templates, "columns": self.columns}
        contents = self.crf.contents("tagger", config)
        return contents._replace(arrays=contents.arrays | self.lexicon.arrays())

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        templates = Templates(contents.config["templates"], int(contents.config["columns"]))
        return cls(templates, Lexicon.from_contents(contents), Model.from_contents(contents))
