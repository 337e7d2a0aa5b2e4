"""A reader for each format of table. Each leaves the parsing to a library."""
