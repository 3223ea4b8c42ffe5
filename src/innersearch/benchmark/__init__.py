"""The search as a task for any language model: its prompts, and the score of the responses."""
