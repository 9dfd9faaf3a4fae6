"""The backends that come with zengo. Each is a subclass of `Backend`."""
