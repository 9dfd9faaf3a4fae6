"""CRFsuite's model file, parameters and tagger."""
