# SHIM
from zengo.crf.features.templates import FeatureTemplates as Templates
from zengo.crf.features.templates import default_templates

__all__ = ["Templates", "default_templates"]
