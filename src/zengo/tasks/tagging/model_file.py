"""What a tagger's model file holds, besides the part that its backend's scorer writes."""

from dataclasses import replace

from zengo.base import modelfile
from zengo.base.labels import MOST_LABELS
from zengo.base.modelfile import Contents
from zengo.corpus.options import ColumnLayout
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.tagging import dictionaries
from zengo.tasks.tagging.base import TaggerBase, predictor_of
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.nested.model_file import (
    LAYERS_KEY,
    later_layers,
    saved_nested_predictor,
    with_layers,
)
from zengo.tasks.tagging.nested.predictor import NestedPredictor
from zengo.tasks.tagging.options import TaggerOptions, threshold_of
from zengo.tasks.tagging.predictor import Predictor
from zengo.tasks.tagging.registry import backend_for

_SKIP_WEIGHTS = "skip_chain_weights"
#: No weight that training gives comes near this, so a file with a larger one is damaged.
_LARGEST_SKIP_WEIGHT = 1000


def tagger_contents(tagger: TaggerBase) -> Contents:
    """Return what a trained tagger's file holds."""
    predictor = predictor_of(tagger)
    first_chain = predictor.chains[0]
    config = {
        "model": tagger.model,
        "options": modelfile.plain_settings(tagger.options.values_for_loading()),
        "labels": first_chain.label_encoder.labels,
        "scheme": predictor.label_encoder.scheme,
        "threshold": predictor.threshold,
        "reads_nfc": predictor.reads_nfc,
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
    arrays = scorer.arrays | gazetteer_arrays | tagger.tokeniser.arrays()
    if predictor.skip_weights is not None:
        arrays[_SKIP_WEIGHTS] = predictor.skip_weights
    contents = Contents("tagger", scorer.config | config, arrays, training)
    return with_layers(contents, predictor) if isinstance(predictor, NestedPredictor) else contents


def restore_training(tagger: TaggerBase, contents: Contents) -> None:
    """Give a new tagger, which has a file's model and options, all that training gave that one."""
    config = contents.config
    tagger._predictor = _saved_predictor(contents, tagger.model, tagger.options)
    tagger.tokeniser = dictionaries.saved_tokeniser(config["tokeniser"], contents)
    tagger.summary = dict(contents.training.get("summary", {}))
    tagger._layout = ColumnLayout.from_settings(config["layout"])


def _saved_predictor(contents: Contents, model: str, options: TaggerOptions) -> Predictor:
    """Return the predictor that a model file describes."""
    predictor = _saved_chain(contents, model, options)
    if LAYERS_KEY in contents.config:
        others = [_saved_chain(layer, model, options) for layer in later_layers(contents)]
        predictor = saved_nested_predictor(contents, [predictor, *others])

    threshold = threshold_of(contents.config["threshold"] or "viterbi")
    has_outside = predictor.label_encoder.span_labels.outside is not None
    modelfile.require(threshold is None or has_outside, "threshold")
    gazetteer = Gazetteer.from_contents(contents) if options.gazetteer else None
    reads_nfc = bool(contents.config["reads_nfc"])
    predictor = replace(predictor, threshold=threshold, gazetteer=gazetteer, reads_nfc=reads_nfc)
    if _SKIP_WEIGHTS in contents.arrays:
        from zengo.tasks.tagging.skip_chains.messages import DEFAULT_WEIGHTS

        weights = contents.array(_SKIP_WEIGHTS, "f", len(DEFAULT_WEIGHTS), 2)
        is_sound = predictor.can_have_skip_chains and (abs(weights) < _LARGEST_SKIP_WEIGHT).all()
        modelfile.require(is_sound, _SKIP_WEIGHTS)
        predictor = predictor.with_skip_chains(weights)
    return predictor.with_rules(options)


def _saved_chain(contents: Contents, model: str, options: TaggerOptions) -> Predictor:
    """Return the scorer and the labels of one chain."""
    config = contents.config
    labels = [str(label) for label in config["labels"]]
    modelfile.require(0 < len(set(labels)) == len(labels) <= MOST_LABELS, "labels")
    label_encoder = LabelEncoder(labels, config["scheme"], bool(config["opens_outside"]))

    scorer = backend_for(model).load(contents, model, options, label_encoder)
    modelfile.require(scorer.transitions.allows_every_length(), "transitions")
    return Predictor(scorer, label_encoder)
