"""PyTorch layers on zengo's engine."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ImportError('zengo.nn needs PyTorch; in zengo\'s folder run pip install ".[neural]"')

from zengo.nn.layer import CRF

__all__ = ["CRF"]
