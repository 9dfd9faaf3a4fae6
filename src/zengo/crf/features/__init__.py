"""The two ways of making features: from the user's Python objects, and from templates."""
