"""From suites to runs, and from runs to results."""
