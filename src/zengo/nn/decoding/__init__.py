"""The network of a generator, and the search for its outputs."""
