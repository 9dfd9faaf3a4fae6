"""Parsing that several formats share. Nothing here is a format of its own."""
