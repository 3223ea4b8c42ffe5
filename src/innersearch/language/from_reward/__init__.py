"""Training a language model from reward alone: it walks, and earns for each new node."""
