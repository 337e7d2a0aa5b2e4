"""Users' own work: their tables, their suites in TOML, and estimators for scikit-learn."""
