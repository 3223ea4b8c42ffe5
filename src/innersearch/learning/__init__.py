"""How a model is trained from random weights."""
