"""Controllers that start from random weights, and how they are trained."""
