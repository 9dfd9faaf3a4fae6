"""Neural taggers that train in a moment, and data for them."""

import numpy as np

import zengo
from tests.support.synthetic import entity_corpus

#: Each is a pair of sentences and their labels.
TRAIN = entity_corpus(120)
TEST = entity_corpus(20, seed=1)
SMALL = {"hidden": 24, "embedding": 12, "characters": 8, "dropout": 0.1, "learning_rate": 0.02}
#: The same options, for a command.
SMALL_FLAGS = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in SMALL.items())


def small_tagger(model="bilstm", **options):
    """Return a small network that has not been trained."""
    return zengo.Tagger(model, n_jobs=1, **{**SMALL, "epochs": 15, **options})


def shifted_signs(count, shift, seed=0):
    """Return sequences of frames, each labelled by the sign of the frame `shift` later."""
    rng = np.random.default_rng(seed)
    sequences = []
    labels = []
    for length in rng.integers(6, 12, count):
        frames = rng.choice([-1, 1], (length, 2)) + rng.normal(0, 0.1, (length, 2))
        padded = np.pad(frames[:, 0], 2, constant_values=1)
        shifted = padded[2 + shift :][:length]
        sequences.append(frames)
        labels.append(np.where(shifted > 0, "up", "down").tolist())
    return sequences, labels
