"""The vectorised recursions for chains whose tokens share one dense transition matrix.

Labels lie along vector lanes, so one long sequence runs as fast as many short ones. Throughout, `t`
is a token, `i` a label at the token before, and `j` a label or the first label of a vector.
Sequence s is rows `bounds[s]:bounds[s + 1]`. Nothing is checked here.
"""
