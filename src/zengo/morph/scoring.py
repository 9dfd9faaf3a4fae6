"""SHIM."""
# SHIM
# mypy: ignore-errors

from zengo.morph.evaluation.scores import score_predictions


def score_file(gold, guess):
    return score_predictions(gold[0], *guess)
