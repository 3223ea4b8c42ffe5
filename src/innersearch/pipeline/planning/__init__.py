"""Which jobs a run needs, whether it can afford them, and which files they may replace."""
