"""The tasks of the paper. A definition gives types alone, never a rule or a meaning."""
