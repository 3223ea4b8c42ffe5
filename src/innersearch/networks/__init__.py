"""The trainable architectures, and their weights on disk. Nothing here knows of trees."""
