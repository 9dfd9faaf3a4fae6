"""Finding out how good a model is, and where it goes wrong."""
