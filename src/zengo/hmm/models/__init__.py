"""The estimators, one a file, and the layers that they all share.

`BaseHMM` is built up in three layers: `parameters` holds the settings and checks the parameters,
`queries` adds what can be asked of a model, and `base` adds fitting and saving.

A model for a new kind of observation is a subclass of `BaseHMM` that sets `_PARAMETERS` and
`_EMISSION_LETTER` and fills in the abstract methods. It also needs an `Emissions` class in
`zengo.hmm.emissions`, and a line each in `zengo.hmm` and its `loading`.
"""
