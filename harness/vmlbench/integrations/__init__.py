"""Adapters for other libraries: scikit-learn estimators and an Optuna sampler."""
