"""The network that a model's name and options describe."""

from typing import Any

from torch import nn

from zengo.nn import CNN, CRF, Backward, Bidirectional, Forward, Stack, Window
from zengo.nn.labelling.network import EnsembleMember, LabellingNetwork
from zengo.nn.layers.context import Context
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.tagging.backends.neural.options import (
    DEFAULT_LOOKAHEAD,
    NetworkOptions,
    StackedModel,
    levels_of,
)
from zengo.tasks.tagging.backends.neural.reader import Reader

_DEFAULT_CNN_LAYERS = 3
#: Each layer of these takes the whole of the one below, so they are stacked one by one.
_STACKED_BY_LAYER = "window", "bidirectional"


def labelling_network(
    model: str, options: NetworkOptions, reader: Reader, label_encoder: LabelEncoder
) -> LabellingNetwork:
    """Return the network of a model name, with new weights."""
    *lower_levels, top = levels_of(model)
    # A merged model is two whole networks, one for each direction, whose answers are combined.
    is_merged = top.context == "merged"
    tops = (
        [StackedModel("forward", top.cell), StackedModel("backward", top.cell)]
        if is_merged
        else [top]
    )

    members = []
    for member_top in tops:
        embedder = reader.embedder()
        n_labels = len(label_encoder.labels)
        context = _stack([*lower_levels, member_top], embedder.width, n_labels, options)
        can_stream = context.delay is not None and not is_merged and options.encoder is None
        crf = _crf_layer(label_encoder) if _wants_crf(options, can_stream) else None
        classifier = nn.Linear(context.width, n_labels) if options.whole_sequence else None
        member = EnsembleMember(
            embedder,
            context,
            crf=crf,
            classifier=classifier,
            input_dropout=options.dropout if reader.suits_dropout else 0.0,
            output_dropout=options.dropout,
        )
        members.append(member)
    return LabellingNetwork(members)


def _wants_crf(options: NetworkOptions, can_stream: bool) -> bool:
    """Tell whether the output layer is a CRF, which would delay a stream's labels."""
    if options.output_layer == "auto":
        return not can_stream and not options.whole_sequence
    return options.output_layer == "crf"


def _crf_layer(label_encoder: LabelEncoder) -> CRF:
    # A model file holds the labels, from which the constraints follow.
    return CRF(
        len(label_encoder.labels),
        batch_first=True,
        labels=label_encoder.labels,
        scheme="bioes" if label_encoder.scheme else "none",
        save_constraints=False,
    )


def _stack(
    levels: list[StackedModel], inputs: int, n_labels: int, options: NetworkOptions
) -> Stack:
    """Return the levels one above another. The last gives the labels' scores for each token."""
    layers = []
    for level in levels:
        repeats = (options.layers or 1) if level.context in _STACKED_BY_LAYER else 1
        layers += [level] * repeats

    contexts = []
    for number, level in enumerate(layers):
        gives_scores = number == len(layers) - 1 and not options.whole_sequence
        context = _context(level, inputs, n_labels if gives_scores else None, options)
        contexts.append(context)
        inputs = context.width
    return Stack(*contexts, dropout=options.dropout)


def _context(
    level: StackedModel, inputs: int, outputs: int | None, options: NetworkOptions
) -> Context:
    if level.context in ("window", "cnn"):
        return _feed_forward_context(level, inputs, outputs, options)

    cell = level.cell or options.cell or "lstm"
    keywords: dict[str, Any] = {**recurrent_keywords(options), "outputs": outputs}
    if level.context == "bidirectional":
        return Bidirectional(inputs, options.hidden, cell, **keywords)
    keywords["layers"] = options.layers or 1
    if level.context == "backward":
        return Backward(inputs, options.hidden, cell, **keywords)
    lookahead = options.lookahead
    if lookahead is None:
        lookahead = DEFAULT_LOOKAHEAD if level.context == "lookahead" else 0
    return Forward(inputs, options.hidden, cell, lookahead=lookahead, **keywords)


def _feed_forward_context(
    level: StackedModel, inputs: int, outputs: int | None, options: NetworkOptions
) -> Context:
    # What is left open keeps the layer's own default.
    values = {"outputs": outputs, "reach": options.reach, "activation": options.activation}
    keywords: dict[str, Any] = {name: value for name, value in values.items() if value is not None}
    if level.context == "window":
        return Window(inputs, options.hidden, **keywords)
    layers = options.layers or _DEFAULT_CNN_LAYERS
    return CNN(inputs, options.hidden, layers=layers, dropout=options.dropout, **keywords)
