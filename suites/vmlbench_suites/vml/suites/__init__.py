"""The experiments of the paper, one to a module."""
