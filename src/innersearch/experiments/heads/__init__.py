"""The heads of the paper's DFS controller at work."""
