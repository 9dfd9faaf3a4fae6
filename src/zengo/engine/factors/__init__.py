"""The tables of a factor graph, and belief propagation, which needs nothing more than those."""
