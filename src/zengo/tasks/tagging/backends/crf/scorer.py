"""Scores from a CRF over the features that templates make of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require
from zengo.base.strings import ABSENT, Strings
from zengo.corpus.table import Table
from zengo.crf.features.attribute_finding import AttributeFinder
from zengo.crf.features.edge_features import EdgeWeights
from zengo.crf.features.tag_dictionary import TagDictionary
from zengo.crf.features.templates import TAG_DICTIONARY_VIEW, FeatureTemplates
from zengo.crf.model import CRFModel
from zengo.engine import Transitions
from zengo.tasks.description import Description
from zengo.tasks.tagging.backend import TokenScorer

if TYPE_CHECKING:
    from zengo.crf.features.sentence_scoring import SentenceScorer


class EdgeFeatures(NamedTuple):
    """Templates whose weights are on pairs of labels, so that transitions differ by position."""

    templates: FeatureTemplates
    weights: EdgeWeights


@dataclass(frozen=True)
class CRFScorer(TokenScorer):
    """A trained CRF, with what it needs to make a table's features."""

    templates: FeatureTemplates
    tag_dictionary: TagDictionary
    crf: CRFModel
    edge_features: EdgeFeatures | None = None

    @property
    def n_columns(self) -> int:
        return self.templates.columns

    @property
    def transitions(self) -> Transitions:
        return self.crf.transitions

    @property
    def scores_per_token(self) -> int:
        n_labels = len(self.crf.labels)
        return n_labels if self.edge_features is None else n_labels**2

    def scores(self, table: Table) -> Array:
        columns = table.word_columns(self.templates.columns)
        return self.crf.scores(self._finder.features(columns, table.bounds))

    @lazy
    def _finder(self) -> AttributeFinder:
        return AttributeFinder(self.templates, self.tag_dictionary, self.crf.attribute_names)

    def sentence_scores(self, columns: Sequence[str], n_tokens: int) -> Array | None:
        scorer = self._sentence_scorer
        return None if scorer is None else scorer.scores(columns, n_tokens)

    @lazy
    def _sentence_scorer(self) -> "SentenceScorer | None":
        from zengo.crf.features.sentence_scoring import SentenceScorer  # No command needs it.

        if self.edge_features is not None or self.crf.parts is not None:
            return None
        return SentenceScorer(self._finder, self.crf, self.n_columns)

    def transitions_for(self, table: Table) -> Transitions:
        shared = self.transitions
        if self.edge_features is None:
            return shared
        templates, weights = self.edge_features
        columns = table.word_columns(self.n_columns)
        features = templates.features(columns, table.bounds, None, weights.attributes.find)
        return shared.with_matrix(weights.transition_scores(features, shared.matrix))

    def with_temperature(self, temperature: float) -> Self:
        edge_features = self.edge_features
        if edge_features is not None:
            weights = edge_features.weights.with_temperature(temperature)
            edge_features = edge_features._replace(weights=weights)
        return replace(
            self, crf=self.crf.with_temperature(temperature), edge_features=edge_features
        )

    def has_seen_as_input(self, labels: list[str]) -> bool:
        attributes = Strings.of([f"column{self.n_columns}[0]={label}" for label in labels])
        return bool((self.crf.attributes.find(attributes) != ABSENT).any())

    def describe(self, model: str, top: int, label: str | None) -> Description:
        from zengo.tasks.tagging.backends.crf.description import describe_crf

        return describe_crf(self.crf, top, label)

    def contents(self) -> Contents:
        config = {"templates": self.templates.templates, "columns": self.n_columns}
        arrays = self.tag_dictionary.arrays()
        if self.edge_features is not None:
            config["pair_templates"] = self.edge_features.templates.templates
            arrays = arrays | self.edge_features.weights.arrays()
        contents = self.crf.contents("tagger", config)
        return contents._replace(arrays=contents.arrays | arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a scorer from what `contents` gave."""
        templates = FeatureTemplates(contents.config["templates"], int(contents.config["columns"]))
        crf = CRFModel.from_contents(contents)
        edge_features = None
        edge_templates = contents.config.get("pair_templates")
        if edge_templates:
            # Edge features are made without the tag dictionary.
            view = f"{TAG_DICTIONARY_VIEW}["
            require(not any(view in template for template in edge_templates), "templates")
            edge_features = EdgeFeatures(
                FeatureTemplates(edge_templates, templates.columns),
                EdgeWeights.from_contents(contents, len(crf.labels)),
            )
        scorer = cls(templates, TagDictionary.from_contents(contents), crf, edge_features)
        _ = scorer._finder  # Making it checks the attributes, and forked workers then share it.
        return scorer
