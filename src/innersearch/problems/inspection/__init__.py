"""What a model reads, in the words of the tree."""
