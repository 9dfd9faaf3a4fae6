"""The general recursions, in log space, on the one form that chains and lattices share.

They are slower than the trellis kernels, but they take any shape of structure and any scores.
"""
