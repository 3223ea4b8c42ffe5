"""Time and memory against tree size."""
