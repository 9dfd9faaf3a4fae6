"""What is CRFsuite's own: its model format, its parameters, and its wrappers' views of a model."""
