"""The network that a model's name and options describe."""

from typing import Any

from torch import nn

from zengo.nn import CNN, CRF, Backward, Bidirectional, Forward, Stack, Window
from zengo.nn.contexts import Context
from zengo.nn.labelling import LabellingNetwork, Member
from zengo.spans.label_encoder import LabelEncoder
from zengo.tasks.neural.options import recurrent_keywords
from zengo.tasks.tagging.backends.neural.options import NetworkOptions, levels_of
from zengo.tasks.tagging.backends.neural.readers import Reader

_USUAL_LOOKAHEAD = 2


def labelling_network(
    model: str, options: NetworkOptions, reader: Reader, coding: LabelEncoder
) -> LabellingNetwork:
    *lower, (top, cell) = levels_of(model)
    tops = ["forward", "backward"] if top == "merged" else [top]
    members = [_member([*lower, (x, cell)], options, reader, coding, top == "merged") for x in tops]
    return LabellingNetwork(members)


def _member(
    levels: list[tuple[str, str | None]],
    options: NetworkOptions,
    reader: Reader,
    coding: LabelEncoder,
    merged: bool,
) -> Member:
    embedder, labels = reader.embedder(), len(coding.labels)
    parts: list[Context] = []
    for level, (name, cell) in enumerate(levels):
        # Each of these layers takes the whole of the one below, so they are stacked one by one.
        count = (options.layers or 1) if name in ("window", "bidirectional") else 1
        for layer in range(count):
            last = (level, layer) == (len(levels) - 1, count - 1) and not options.whole_sequence
            inputs = parts[-1].width if parts else embedder.width
            parts.append(_context(name, cell, inputs, labels if last else None, options))
    context = Stack(*parts, dropout=options.dropout)

    streams = context.delay is not None and not merged and options.encoder is None
    wanted = options.output_layer
    crf = None
    if wanted == "crf" or (wanted == "auto" and not streams and not options.whole_sequence):
        scheme = "bioes" if coding.scheme else "none"
        # A model file holds the labels, from which the constraints follow.
        crf = CRF(labels, True, labels=coding.labels, scheme=scheme, save_constraints=False)
    classifier = nn.Linear(context.width, labels) if options.whole_sequence else None
    below = options.dropout if reader.can_spare_inputs else 0.0
    return Member(embedder, context, crf, classifier, (below, options.dropout))


def _context(
    name: str, cell: str | None, inputs: int, outputs: int | None, options: NetworkOptions
) -> Context:
    given = {"outputs": outputs, "reach": options.reach, "activation": options.activation}
    settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if name == "window":
        return Window(inputs, options.hidden, **settings)
    if name == "cnn":
        layers = options.layers or 3
        return CNN(inputs, options.hidden, layers=layers, dropout=options.dropout, **settings)
    shape = inputs, options.hidden, cell or options.cell or "lstm"
    settings = recurrent_keywords(options) | {"outputs": outputs}
    if name == "bidirectional":
        return Bidirectional(*shape, **settings)
    settings["layers"] = options.layers or 1
    if name == "backward":
        return Backward(*shape, **settings)
    usual = _USUAL_LOOKAHEAD if name == "lookahead" else 0
    lookahead = usual if options.lookahead is None else options.lookahead
    return Forward(*shape, lookahead=lookahead, **settings)
