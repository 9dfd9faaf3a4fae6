"""The command line.

`commands` has a file for each command, which parses, calls one public function and prints.
`parsing` makes flags and help from declared options, `terminal` prints, and `process` runs it all.
"""

from zengo.cli.process import run

__all__ = ["run"]
