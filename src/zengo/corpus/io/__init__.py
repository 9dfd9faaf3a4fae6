"""Bytes on disk and in pipes: paths, encodings, chunks of a file, delimited fields and outputs."""
