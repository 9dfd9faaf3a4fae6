"""Pretrained text and image encoders. These modules need the package transformers."""
