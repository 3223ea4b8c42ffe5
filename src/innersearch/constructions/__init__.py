"""The weights that are built by hand, for each search."""
