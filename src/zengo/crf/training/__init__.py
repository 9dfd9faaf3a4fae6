"""Training by L-BFGS, and what the online algorithms share with it.

A `dataset` is cut into `shards`. Their features are counted and chosen (`feature_selection`), and
given one numbering (`feature_index`). Each shard then becomes a `shard_design`, which has a
`design_matrix` for the labels and one for any parts. Through those, `batch` minimises one of the
`objectives`. The `log` records that, with scores on any `holdout`.
"""
