"""The CRF backend."""
