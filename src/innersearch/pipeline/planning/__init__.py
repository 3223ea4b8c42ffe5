"""Which jobs a run needs, and whether it can afford them."""
