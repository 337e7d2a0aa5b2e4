"""Descriptions that are formulas: their forms, fitting their constants, and applying them."""
