"""Skip chains, by which the mentions of a word in one document inform each other.

Each sentence's chain is solved alone. Every token then hears what the other tokens of its word in
that document are likely to be, and its chain is solved again with that added to its scores. This is
one round of messages along the skip edges, whose weights are learnt for just that use. So the
probabilities are exact for the two-stage model, and approximate nothing.

`windows` limits their reach, and `messages` computes them. The package `skip_training` sets their
weights.
"""
