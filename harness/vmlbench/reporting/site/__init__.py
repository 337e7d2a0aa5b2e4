"""The static site. It opens from disk, so it loads its data as scripts and fetches nothing."""
