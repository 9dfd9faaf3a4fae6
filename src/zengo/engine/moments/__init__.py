"""Moments and exact distributions of additive functions on a `Graph`, with their gradients."""
