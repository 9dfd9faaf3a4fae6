"""The settings that a segmenter is trained with. A command's help shows them without Numba."""

C1 = 0.02
#: The default, and then the others that dev data chooses among.
C2_CANDIDATES = 0.5, 0.15, 2.0
MAX_ITERATIONS = 30
