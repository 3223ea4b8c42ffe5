"""A controller on a user's own tree."""
