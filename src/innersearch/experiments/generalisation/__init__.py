"""Training on small trees, and testing on others."""
