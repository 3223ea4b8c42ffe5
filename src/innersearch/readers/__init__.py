"""Users' trees, from files and from Python objects."""
