"""BLEU, as sacrebleu computes it."""

from itertools import zip_longest
from typing import Any, TypedDict

from zengo.base.errors import InputError
from zengo.base.imports import require_extra


class BleuReport(TypedDict):
    """How closely some outputs match their references."""

    inputs: int
    bleu: float
    brevity_penalty: float
    signature: str


def bleu_report(outputs: list[str], references: list[list[str]], level: str) -> BleuReport:
    """Score each output against its own references, on tokens of this level."""
    require_extra("sacrebleu", "neural", "BLEU")
    from sacrebleu.metrics.bleu import BLEU

    if not outputs:
        raise InputError("there is nothing to score: there are no pairs")
    metric = BLEU(tokenize="none" if level == "words" else "char", force=True)
    # sacrebleu takes all the first references, then all the second, with None where one is lacking.
    reference_streams: Any = [list(stream) for stream in zip_longest(*references)]
    result = metric.corpus_score(outputs, reference_streams)
    return {
        "inputs": len(outputs),
        "bleu": result.score,
        "brevity_penalty": result.bp,
        "signature": str(metric.get_signature()),
    }
