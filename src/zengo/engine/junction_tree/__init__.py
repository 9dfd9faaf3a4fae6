"""The exact recursions on a factor graph, which run on the junction tree of an elimination order.

`tree.py` explains the terms, and `recursions.py` is the way in.
"""
