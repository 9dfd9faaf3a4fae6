"""Language models, translators and captioners."""
