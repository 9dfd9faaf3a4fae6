"""The parsing that formats are built on. Nothing here is a format of its own."""
