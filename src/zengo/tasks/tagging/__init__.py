"""Taggers: tokens in, labels out."""
