"""Greedy search against DFS on the Game of 24."""
