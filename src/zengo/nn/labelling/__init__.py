"""The network of a tagger, from its tokens to the scores of their labels."""
