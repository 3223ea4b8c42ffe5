"""The method behind `learn` and `discovery`: find a search, prune the model, and polish it."""
