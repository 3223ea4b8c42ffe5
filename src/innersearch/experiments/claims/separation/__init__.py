"""Appendix E, walked by the constructed Transformers."""
