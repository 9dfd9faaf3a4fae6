"""The vectorised recursions for chains.

In most files labels lie along vector lanes, so one long sequence runs as fast as many short ones.
In `interleaved` and `interleaved_counts`, which serve a `sparse_matrix`, each lane has a sequence
of its own. Only `per_position` has a matrix for each token.

Throughout, `t` is a token, `i` a label at the token before, and `j` a label or the first label of a
vector. Sequence s is rows `bounds[s]:bounds[s + 1]`. Nothing is checked here.
"""
