"""`learn`: find a search from random weights, and polish it."""
