"""From texts with spans to labelled tokens and back, and learning how a corpus was split."""
