"""The experiments behind the verdicts."""
