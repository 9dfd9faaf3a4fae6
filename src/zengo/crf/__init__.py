"""Linear-chain conditional random fields over sparse features.

The terms are CRFsuite's. An *attribute* is something that is true of a token, such as "suffix=ing",
and has a value that is usually 1. A *state feature* pairs an attribute with a label, a *transition*
pairs two labels, and an *edge feature* pairs an attribute with two labels. Each may have a weight.

Each of these imports only from those that come after it:

- `estimator`: `zengo.CRF`.
- `fitting`: from Python features and parameters to a model, by any algorithm.
- `crfsuite/`: CRFsuite's model file, parameters and tagger.
- `online/`: the algorithms that update the weights after each sequence.
- `training/`: training sets, feature selection, the objectives, L-BFGS training and the log.
- `prediction`: a model's answers about Python features.
- `features/`: attributes from Python objects and from templates.
- `model`: all that a fitted CRF is.
- `part_finding` and `parts`: what labels have in common, and the weights that they share by it.
- `state_weights`, `row_sums` and `feature_matrix`: the weights, and the features that they score.
"""
