"""Supervised tasks: examples, and the kinds of answer that a learner gives."""
