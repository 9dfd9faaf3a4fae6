"""The online training algorithms."""
