"""PyTorch modules: a CRF layer on zengo's engine, and the parts of recurrent networks.

The names exported here are public. The sub-packages also hold what zengo's own taggers and
generators are built from:

- `crf`: the CRF layer, with its derivatives and its GPU kernels.
- `layers`: recurrent cells, and the contexts through which a position sees its sequence.
- `labelling`: the network of a tagger.
- `decoding`: the network of a generator, and the search for its outputs.
- `pretrained`: text and image encoders from Hugging Face.
- `training`: the loop that trains every network, and its checkpoints.
- `runtime`: devices, threads, random numbers and the weights in a model file.
"""

from zengo.base.imports import require_extra

require_extra("torch", "neural", "a neural network")

from zengo.nn.crf.layer import CRF  # noqa: E402
from zengo.nn.layers.context import Stack  # noqa: E402
from zengo.nn.layers.directions import Backward, Bidirectional, Forward  # noqa: E402
from zengo.nn.layers.four_way import FourWay  # noqa: E402
from zengo.nn.layers.recurrent import Recurrent  # noqa: E402
from zengo.nn.layers.windows import CNN, Window  # noqa: E402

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
