"""Giving a trained tagger skip chains: `weights` fits them, and `judging` decides on their use."""
