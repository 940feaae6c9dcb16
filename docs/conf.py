"""The site of `nox -s docs`. It is built from the root, so links work as in the repository."""

import re

import reducts

project = html_title = "reducts"
release = reducts.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 4
smartquotes = False

default_role = "py:obj"
highlight_language = "text"
toc_object_entries = False
autodoc_default_options = {"members": True, "exclude-members": "set_fit_request, set_score_request"}
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "furo"
html_extra_path = ["index.html"]
html_copy_source = False
html_show_copyright = False


def navigation(readme):
    """The pages in the order of the README's table."""
    pages = re.findall(r"(?m)^\| \[.+?\]\((docs/\w+)\.md\)", readme)
    return "\n".join(["\n```{toctree}", ":hidden:", *pages, "CHANGELOG", "```"])


def reference(page):
    """The headings of api.md, and so its anchors, with autodoc's entry under each name."""
    lines = []
    for level, name in re.findall(r"(?m)^(#{1,3}) (.+)", page):
        lines.append(f"{level} {name}")
        if level == "###":
            kind = "class" if name[0].isupper() else "function"
            # Results show no constructor.
            call = "" if f"`{name}(" in page else "()"
            lines.append(f"```{{eval-rst}}\n.. auto{kind}:: reducts.{name}{call}\n```")
    return "\n\n".join(lines)


def adapt(app, page, source):
    if page == root_doc:
        source[0] += navigation(source[0])
    elif page == "docs/api":
        source[0] = reference(source[0])


def setup(app):
    app.connect("source-read", adapt)
