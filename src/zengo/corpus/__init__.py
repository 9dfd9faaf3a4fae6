"""File formats and tokenising."""
