"""Moved."""  # SHIM

from zengo.corpus.formats.conllu import is_conllu as is_conllu  # SHIM
from zengo.corpus.formats.knp import is_analyser_output  # SHIM
from zengo.corpus.formats.knp import is_knp as is_knp  # SHIM

is_analysis = is_analyser_output  # SHIM
