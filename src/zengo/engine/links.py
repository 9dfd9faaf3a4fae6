from zengo.engine._shims import Links as Links  # SHIM: the whole file.
