"""Writing analyses: MeCab's output formats, JSON Lines and SVG.

Start at `formatters.make_formatter`, which chooses how a format is written. A `ColumnWriter`
writes most formats, for many lines at once, and a `NodeWriter` those that show MeCab's lattice.
`streaming` reads the files and writes the result.
"""
