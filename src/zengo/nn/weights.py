"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.runtime.devices import *  # SHIM
from zengo.nn.runtime.threads import threads as threads
from zengo.nn.runtime.weights import *

built = new_network
restored = load_network
