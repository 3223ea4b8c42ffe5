"""`learn`: find a search from random weights, prune the model, and polish it."""
