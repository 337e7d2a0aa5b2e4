"""A benchmark harness for LLMs as learners and optimizers."""
