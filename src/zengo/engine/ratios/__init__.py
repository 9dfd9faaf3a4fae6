"""The expected ratio of two additive functions, E[F / (G + offset)], such as an F-measure.

Throughout, D is the denominator G + offset, which must be positive on every path.
"""
