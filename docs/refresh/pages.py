"""Each generated page, with the function that gives its text."""

from docs.refresh import commands, python_api, settings, tutorial
from docs.refresh.sources import DOCS

PAGES = {
    DOCS / "reference/commands.md": commands.page,
    DOCS / "reference/settings.md": settings.page,
    DOCS / "reference/python.md": python_api.page,
    tutorial.PATH: tutorial.page,
}
