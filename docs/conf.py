"""Sphinx settings. Building the manual runs its notebooks, and needs no network."""

import re

import skgrf

project = "skgrf"
release = skgrf.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build", "**/.ipynb_checkpoints"]
html_theme = "furo"
html_show_copyright = False
language = "en"

myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_execution_timeout = 900
# A widget is dead without its kernel, so a page shows its text form.
nb_ipywidgets_js = {}
nb_mime_priority_overrides = [
    ("html", "application/vnd.jupyter.widget-view+json", None)
]

default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"


def skip_foreign(app, what, name, member, skip, options):
    """Leave out what classes inherit from other packages, and fitted attributes."""
    module = getattr(member, "__module__", None) or "skgrf"
    return True if name.endswith("_") or not module.startswith("skgrf") else None


def escape_shapes(app, what, name, member, options, lines):
    """Keep the trailing underscore in a shape from being read as a link."""
    lines[:] = [line.replace("_in_,)", r"_in\_,)") for line in lines]


def name_outside_files(app, page, source):
    """Write a link to a file that is not in the built manual as that file's path."""
    link = r"\[([^\]]+)\]\(\.\./([^)#]+)[^)]*\)"
    source[0] = re.sub(link, r"\1 (`\2`)", source[0])


def setup(app):
    app.connect("source-read", name_outside_files)
    app.connect("autodoc-process-docstring", escape_shapes)
    app.connect("autodoc-skip-member", skip_foreign)
