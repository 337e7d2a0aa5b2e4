"""The pages that are written from the code and from results/: `python -m docs.refresh`."""
