"""The proof that a language model's weights write the right word in every situation."""
