# SHIM
from zengo.crf.features.crfpp_templates import TemplateSet as TemplateFile
from zengo.crf.features.crfpp_templates import read_crfpp_templates as read_templates

__all__ = ["TemplateFile", "read_templates"]
