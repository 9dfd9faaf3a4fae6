"""SHIM."""

# SHIM
from zengo.morph.output.writers import Batch as Batch
from zengo.morph.output.writers import Writer as Writer
