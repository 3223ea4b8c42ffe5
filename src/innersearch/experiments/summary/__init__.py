"""Means over the seeds."""
