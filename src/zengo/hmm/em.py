"""SHIM: now `zengo.hmm.inference` and `zengo.hmm.probabilities`."""  # SHIM

from typing import Any

from zengo.engine import Transitions, make_transitions
from zengo.hmm import probabilities
from zengo.hmm.inference import Inference, Observations

Observed = Observations
logarithm = probabilities.log_probabilities
normalised = probabilities.normalised


def Passes(emissions: Any, links: Any, data: Any, workers: Any) -> Inference:
    transitions = links if isinstance(links, Transitions) else make_transitions(*links)
    return Inference(emissions, transitions, data, workers)
