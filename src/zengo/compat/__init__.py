"""Other libraries' interfaces, so that their users switch by changing an import."""
