"""The tasks, prompts, suites and published numbers of the papers."""
