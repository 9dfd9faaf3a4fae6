"""How commands are defined with Click: their flags, made from declared options, and their help."""
