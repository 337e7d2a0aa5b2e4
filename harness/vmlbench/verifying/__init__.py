"""Checking stored runs against their checksums, and against a replay of their journals."""
