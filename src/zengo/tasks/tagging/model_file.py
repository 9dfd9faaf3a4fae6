"""What a tagger's model file holds, besides the part that its backend's scorer writes."""

from zengo.base import modelfile
from zengo.base.labels import MOST_LABELS
from zengo.base.modelfile import Contents
from zengo.corpus.options import ColumnLayout
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging import dictionaries
from zengo.tasks.tagging.base import TaggerBase, predictor_of
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.options import TaggerOptions, threshold_of
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.registry import backend_for


def tagger_contents(tagger: TaggerBase) -> Contents:
    """Return what a trained tagger's file holds."""
    predictor = predictor_of(tagger)
    config = {
        "model": tagger.model,
        "options": modelfile.plain_settings(tagger.options.values_for_loading()),
        "labels": predictor.label_encoder.labels,
        "scheme": predictor.label_encoder.scheme,
        "threshold": predictor.threshold,
        "tokeniser": tagger.tokeniser.settings(),
        "opens_outside": predictor.label_encoder.opens_outside,
        "layout": tagger._layout.settings(),
    }
    training = {
        "options": modelfile.plain_settings(tagger.options.values_for_training()),
        "summary": tagger.summary,
    }
    scorer = predictor.scorer.contents()
    # A CRF's scorer writes the labels too, and they are the same.
    clashes = [key for key in config if scorer.config.get(key, config[key]) != config[key]]
    if clashes:
        raise ValueError(f"a scorer's config cannot use the key {clashes[0]!r}")
    gazetteer_arrays = predictor.gazetteer.arrays() if predictor.gazetteer else {}
    return Contents("tagger", scorer.config | config, scorer.arrays | gazetteer_arrays, training)


def restore_training(tagger: TaggerBase, contents: Contents) -> None:
    """Give a new tagger, which has a file's model and options, all that training gave that one."""
    config = contents.config
    tagger._predictor = _saved_predictor(contents, tagger.model, tagger.options)
    tagger.tokeniser = dictionaries.saved_tokeniser(config["tokeniser"])
    tagger.summary = dict(contents.training.get("summary", {}))
    tagger._layout = ColumnLayout.from_settings(config["layout"])


def _saved_predictor(contents: Contents, model: str, options: TaggerOptions) -> Predictor:
    """Return the predictor that a model file describes."""
    config = contents.config
    labels = [str(label) for label in config["labels"]]
    modelfile.require(0 < len(set(labels)) == len(labels) <= MOST_LABELS, "labels")
    label_encoder = LabelEncoder(labels, config["scheme"], bool(config["opens_outside"]))

    scorer = backend_for(model).load(contents, model, options, label_encoder)
    modelfile.require(scorer.transitions.allows_every_length(), "transitions")

    threshold = threshold_of(config["threshold"] or "viterbi")
    modelfile.require(
        threshold is None or label_encoder.span_labels.outside is not None, "threshold"
    )
    gazetteer = Gazetteer.from_contents(contents) if options.gazetteer else None
    return Predictor(scorer, label_encoder, threshold, gazetteer)
