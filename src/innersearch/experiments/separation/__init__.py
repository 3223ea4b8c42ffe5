"""Appendix E: greedy search against DFS."""
