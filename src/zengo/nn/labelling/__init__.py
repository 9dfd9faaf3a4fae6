"""The network of a tagger, from its tokens to the scores of their labels."""

# SHIM: everything from here on.
# ruff: noqa
# mypy: ignore-errors
from zengo.nn.labelling.network import EnsembleMember, LabellingNetwork, LongSequence


class Member(EnsembleMember):
    def __init__(self, embedder, context, crf, classifier, dropouts):
        below, above = dropouts
        keywords = {"input_dropout": below, "output_dropout": above}
        super().__init__(embedder, context, crf=crf, classifier=classifier, **keywords)
