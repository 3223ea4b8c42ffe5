"""The experiments on learning, for sections 4 and 5."""
