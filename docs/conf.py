"""Sphinx's settings. `make docs` builds the site."""

import sys
from pathlib import Path

import paravox

sys.path.insert(0, str(Path(__file__).parent))

project = "Paravox"
release = paravox.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "generated",
]

myst_heading_anchors = 4  # GitHub's anchors, so that a link works there and on the site.
highlight_language = "text"
suppress_warnings = ["misc.highlighting_failure"]  # Pygments knows no CSV.

default_role = "literal"  # Docstrings put code in single backticks, as Markdown does.
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
python_use_unqualified_type_names = True
napoleon_use_ivar = True
toc_object_entries_show_parents = "domain"

html_theme = "furo"
html_title = f"Paravox {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]
