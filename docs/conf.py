"""Sphinx's settings. `scripts/check` builds the manual, and any warning is an error."""

import zengo

project = "zengo"
release = zengo.__version__
html_theme = "furo"
html_show_copyright = False
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 3
default_role = "code"
smartquotes = False
napoleon_google_docstring = False
# Types are left as text. As links, a word in a shape could lead to any attribute of that name.
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
autodoc_preserve_defaults = True
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give each type, with its shape.
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseException, Module, dict, list, tuple",
}


def skip_foreign_members(app, what, name, member, skip, options):
    """Leave out what a class has from another library, such as scikit-learn's routing."""
    if (member.__doc__ or "").startswith("Alias for field number"):
        return True  # The class's docstring describes its fields.
    module = getattr(member, "__module__", None) or "zengo"
    return True if callable(member) and not module.startswith("zengo") else None


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign_members)
