"""The ways of making features: from Python objects, and from templates."""
