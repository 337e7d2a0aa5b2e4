"""Spreading in-process models and fits over a Ray cluster. docs/cluster.md describes it.

Runs, journals, the budget and calls to services stay with the caller, so a node holds nothing
that can be lost, and no key.
"""
