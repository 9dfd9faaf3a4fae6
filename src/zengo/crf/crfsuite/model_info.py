"""A model's names and weights, as python-crfsuite's `info` and `crfsuite dump` show them."""

from collections.abc import Iterable
from dataclasses import dataclass

from zengo.base.labels import Label
from zengo.crf.crfsuite.model_format import header_fields
from zengo.crf.model import CRFModel


@dataclass
class ModelInfo:
    """A model's names and weights, which a tagger's `info` method returns.

    Parameters
    ----------
    header : dict of str to str
        The fields of the header that the model's file has in CRFsuite's format.
    labels : dict of label to str
        Each label's id, which is a string as in python-crfsuite.
    attributes : dict of str to str
        Each attribute's id, likewise.
    transitions : dict of (label, label) to float
        The weight of each label being followed by another.
    state_features : dict of (str, label) to float
        The weight that each attribute gives to a label.

    Examples
    --------
    >>> from zengo import CRF
    >>> info = CRF().fit([[["a"], ["b"]]], [["A", "B"]]).tagger_.info()
    >>> info.labels
    {'A': '0', 'B': '1'}
    >>> list(info.state_features)
    [('a', 'A'), ('b', 'B')]
    """

    header: dict[str, str]
    labels: dict[Label, str]
    attributes: dict[str, str]
    transitions: dict[tuple[Label, Label], float]
    state_features: dict[tuple[str, Label], float]


def model_info(model: CRFModel) -> ModelInfo:
    """Return a model's names and weights."""
    return ModelInfo(
        header=header_fields(model),
        labels={label: str(i) for i, label in enumerate(model.labels)},
        attributes={name: str(i) for i, name in enumerate(model.attributes.strings.tolist())},
        transitions=model.transition_features(),
        state_features=model.state_features(),
    )


def dump_text(info: ModelInfo) -> str:
    """Return the text that `crfsuite dump` prints. The digit before a feature is its kind."""
    header = (f"{name}: {value}" for name, value in info.header.items())
    labels = (f"{number:>5}: {label}" for label, number in info.labels.items())
    attributes = (f"{number:>5}: {name}" for name, number in info.attributes.items())
    transitions = (
        f"(1) {previous} --> {label}: {weight:f}"
        for (previous, label), weight in info.transitions.items()
    )
    states = (
        f"(0) {attribute} --> {label}: {weight:f}"
        for (attribute, label), weight in info.state_features.items()
    )
    return (
        _section("FILEHEADER", header)
        + _section("LABELS", labels)
        + _section("ATTRIBUTES", attributes)
        + _section("TRANSITIONS", transitions)
        + _section("STATE_FEATURES", states)
    )


def _section(title: str, lines: Iterable[str]) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"{title} = {{\n{body}}}\n\n"
