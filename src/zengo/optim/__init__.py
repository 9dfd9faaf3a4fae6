"""Optimisers over a flat weight vector."""
