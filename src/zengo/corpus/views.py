"""Moved."""  # SHIM

from zengo.corpus.text.views import VIEW_NAME as VIEW_NAME  # SHIM
from zengo.corpus.text.views import View as View  # SHIM
from zengo.corpus.text.views import WordViews as WordViews  # SHIM
from zengo.corpus.text.views import lower_case as lower_case  # SHIM

__all__ = ["VIEW_NAME", "View", "WordViews", "lower_case"]  # SHIM
