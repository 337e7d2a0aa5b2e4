"""The manual as a site: `sphinx-build -W docs site`.

The pages are plain Markdown, so that they also read well in the repository. What Sphinx needs
beyond that is added here, as it reads them.
"""

import re
from pathlib import Path

DOCS = Path(__file__).parent

project = "vmlbench"
extensions = ["myst_parser"]
myst_heading_anchors = 4
smartquotes = False  # It would turn the -- of an option into a dash.
html_theme = "furo"
html_title = "vmlbench"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False
html_use_index = False


def add_navigation(app, name, source):
    """Make each section of index.md a part of the sidebar, with the pages that it links to."""
    if name == "index":
        for caption, body in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE):
            pages = "\n".join(re.findall(r"^(?:- |\| )\[.*?\]\((\w[\w/-]*)\.md\)", body, re.M))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def attach_outside_files(app, name, source):
    """Copy into the site each file that a page links to outside docs/."""

    def attached(link):
        outside = not (DOCS / name).parent.joinpath(link[1]).resolve().is_relative_to(DOCS)
        return f"](path:{link[1]})" if outside else link[0]

    source[0] = re.sub(r"\]\((\.\./[^)#]*)(?<!\.svg)(?<!\.png)(?:#[^)]*)?\)", attached, source[0])


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("source-read", attach_outside_files)
