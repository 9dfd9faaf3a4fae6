"""Exact inference over arrays of scores."""
