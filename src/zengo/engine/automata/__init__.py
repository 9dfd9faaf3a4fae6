"""Deterministic automata over labels, and the regular expressions that they are compiled from."""
