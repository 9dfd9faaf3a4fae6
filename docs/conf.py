"""Sphinx's settings. `scripts/check` builds the manual, and any warning is an error."""

import zengo

project = "zengo"
release = zengo.__version__
html_theme = "furo"
html_show_copyright = False
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 3
default_role = "code"
napoleon_google_docstring = False
napoleon_use_ivar = True
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give each type, with its shape.
autodoc_default_options = {
    "members": True,
    # What a class inherits from zengo is shown, and what it inherits from a library is not.
    "inherited-members": "BaseEstimator, BaseException, Module, dict, list, object, tuple",
}
