"""`python -m zengo`, which is the same as the command `zengo`."""

from zengo.cli import run

run()
