"""PyTorch layers on zengo's engine."""

from zengo.base.extras import require_extra

require_extra("torch", "neural", "a neural network")

from zengo.nn.contexts import CNN, Backward, Bidirectional, Forward, Stack, Window  # noqa: E402
from zengo.nn.images import FourWay  # noqa: E402
from zengo.nn.layer import CRF  # noqa: E402
from zengo.nn.recurrent import Recurrent  # noqa: E402

__all__ = [
    "CNN",
    "CRF",
    "Backward",
    "Bidirectional",
    "Forward",
    "FourWay",
    "Recurrent",
    "Stack",
    "Window",
]
