"""The fast path for chains, behind the `Transitions` interface."""
