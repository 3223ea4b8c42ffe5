"""Weights that can be run: `Controller`, its closed loop, and ways to look inside it."""
