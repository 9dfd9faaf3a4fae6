"""Scores from a CRF over built-in features."""

from dataclasses import dataclass, replace
from typing import Self

from zengo.base.arrays import Array
from zengo.base.modelfile import Contents, require
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.table import Table
from zengo.crf.lexicon import Lexicon
from zengo.crf.model import Model
from zengo.crf.pairs import PairDesign, PairWeights
from zengo.crf.templates import Templates
from zengo.engine import Links


@dataclass(frozen=True)
class FeatureScoring:
    templates: Templates
    lexicon: Lexicon
    crf: Model
    #: Templates whose weights are on pairs of labels, and those weights.
    pairs: tuple[Templates, PairWeights] | None = None

    @property
    def columns(self) -> int:
        return self.templates.columns

    @property
    def links(self) -> Links:
        return self.crf.links

    def scores(self, table: Table) -> Array:
        columns = table.word_columns(self.columns)
        return self.templates.scores(columns, table.bounds, self.lexicon.view, self.crf)

    @property
    def positional(self) -> bool:
        """Whether each position has `transitions` of its own."""
        return self.pairs is not None

    def transitions(self, table: Table) -> Array:
        """A table for each position."""
        assert self.pairs is not None
        templates, (attributes, codes, values) = self.pairs
        features = templates.features(
            table.word_columns(self.columns), table.bounds, None, attributes.find
        )
        return PairDesign.of(features, codes, len(self.crf.labels)).transitions(
            values, self.links.transitions
        )

    def with_temperature(self, temperature: float) -> Self:
        pairs = self.pairs and (
            self.pairs[0],
            self.pairs[1]._replace(values=self.pairs[1].values / temperature),
        )
        return replace(self, crf=self.crf.with_temperature(temperature), pairs=pairs)

    def reads_as_input(self, labels: list[str]) -> bool:
        names = [f"column{self.columns}[0]={label}" for label in labels]
        return bool((self.crf.attributes.find(Strings.of(names)) != ABSENT).any())

    def contents(self) -> Contents:
        config = {"templates": self.templates.templates, "columns": self.columns}
        arrays = self.lexicon.arrays()
        if self.pairs is not None:
            config["pair_templates"] = self.pairs[0].templates
            arrays = arrays | self.pairs[1].arrays()
        contents = self.crf.contents("tagger", config)
        return contents._replace(arrays=contents.arrays | arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        templates = Templates(contents.config["templates"], int(contents.config["columns"]))
        crf, pairs = Model.from_contents(contents), None
        if listed := contents.config.get("pair_templates"):
            require(not any("usual[" in each for each in listed), "templates")
            pairs = (
                Templates(listed, templates.columns),
                PairWeights.from_contents(contents, len(crf.labels)),
            )
        return cls(templates, Lexicon.from_contents(contents), crf, pairs)
