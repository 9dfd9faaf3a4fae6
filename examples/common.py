"""Where the examples find their data and leave their pictures, and how they print tables.

Set ZENGO_DATA to the folder of corpora. A script's argument is the folder for its pictures.
"""

import gzip
import os
import sys
import tarfile
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("ZENGO_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def lines_of(name):
    with gzip.open(DATA / name, "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def files_in(name):
    """Each file of an archive, as its path and its bytes."""
    with tarfile.open(DATA / name) as archive:
        return {x.name: archive.extractfile(x).read() for x in archive if x.isfile()}


def heading(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(shares):
    """The mean and standard deviation of several runs."""
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1):.1f}"


def save(figure, name):
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    figure.savefig(folder / name, bbox_inches="tight", dpi=100)


def weights_of(*modules):
    return sum(weight.numel() for module in modules for weight in module.parameters())


def hidden_for(budget, weights):
    """The size of layer at which `weights(hidden)` comes nearest to the budget."""
    hidden = 1
    while weights(hidden) + weights(hidden + 1) < 2 * budget:
        hidden += 1
    return hidden
