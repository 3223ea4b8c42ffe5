"""The search policies: their tokens, stop rules and weights."""
