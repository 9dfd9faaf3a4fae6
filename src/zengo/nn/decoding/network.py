"""The whole network of a generator."""

from torch import Tensor, nn

from zengo.nn.decoding.decoder import Decoder, EncodedInputs


class GeneratorNetwork(nn.Module):
    """A decoder, and the encoder of its inputs. A language model has no encoder."""

    def __init__(self, decoder: Decoder, encoder: nn.Module | None = None) -> None:
        super().__init__()
        self.decoder = decoder
        #: The encoder. Model files know it by this name.
        self.reader = encoder

    def encode(self, *inputs: Tensor) -> EncodedInputs:
        """Return what the encoder makes of a batch, which is given as that encoder takes it."""
        assert self.reader is not None
        encoded: EncodedInputs = self.reader(*inputs)
        return encoded
