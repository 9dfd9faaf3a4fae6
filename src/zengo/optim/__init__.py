"""Optimisation: L-BFGS over a flat weight vector, and the schedule and batches of a network."""
