"""Plumbing that knows nothing of the product: digests, files, downloads and event loops."""
