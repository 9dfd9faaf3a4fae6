"""Scored structures in batches, and the queries on them.

Results always have a batch axis, and arguments are not checked.
"""
