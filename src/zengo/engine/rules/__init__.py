"""Chains under many rules at once, whose product would be too large to build.

Each sequence gets only the rules that it would break, on a trellis that has lost its negligible
cells. `ruled_chains.py` is the way in.
"""
