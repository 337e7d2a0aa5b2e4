"""The parts of the VML loop. Each knows its own templates and calls."""
