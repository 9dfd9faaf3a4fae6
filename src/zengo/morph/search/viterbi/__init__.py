"""MeCab's Viterbi search as one kernel, which looks words up as it goes.

It is a recursion outside the engine because it never builds a lattice first, and works in MeCab's
integers and with its ties. `search` is the kernel, and the other modules are inlined into it.
"""
