"""Tag schemes, their constraints and their metrics."""
