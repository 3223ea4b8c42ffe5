"""Transformers that run tree search in their own tokens."""
