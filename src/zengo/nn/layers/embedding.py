"""Tables of learnt vectors."""

import math

import torch
from torch import nn


def new_embedding(count: int, width: int, deviation: float = 0.3) -> nn.Embedding:
    """Return a table of `count` vectors, drawn uniformly with this standard deviation."""
    bound = deviation * math.sqrt(3)
    weights = torch.empty(count, width).uniform_(-bound, bound)
    table: nn.Embedding = nn.Embedding.from_pretrained(weights, freeze=False)
    return table
