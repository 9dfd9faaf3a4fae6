"""The neural backend."""
