"""Tables in, something to look at out."""
