"""From spelling to phonemes."""
