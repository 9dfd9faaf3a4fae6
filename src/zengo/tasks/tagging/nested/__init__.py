"""Taggers for spans that overlap, made of one chain for each layer of spans.

For each sentence the model picks one of its stacks of layers at random, each chain of that stack
draws its labels independently, and the sentence has every span that any of them spells.
`corpus/layers.py` deals the training spans into those layers.

- `training` has a backend train each layer, and tunes their one threshold.
- `predictor` and `predictions` extend the classes of the same names for a single chain.
- `model_file` saves and loads the layers after the first.
"""
