"""Users' own suites: read from a table or a TOML file, laid out, and kept with their results."""
