"""Whole jobs: tokens in, labels out."""
