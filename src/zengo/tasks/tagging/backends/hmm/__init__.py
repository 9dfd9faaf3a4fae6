"""The HMM backend."""
