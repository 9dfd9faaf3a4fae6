"""Training a network: the loop, its optimiser and its checkpoints."""
