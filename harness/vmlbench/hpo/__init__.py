"""Hyperparameter search: spaces, searchers and the tuning loop."""
