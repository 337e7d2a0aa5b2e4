"""A table as a file. `terminal` draws it on the screen, and `site` as HTML."""
