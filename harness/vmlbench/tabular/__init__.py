"""From a file to typed columns to a task."""
