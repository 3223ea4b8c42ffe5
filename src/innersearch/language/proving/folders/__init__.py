"""The proof of a compiled Llama from its folder alone. Start with `proof.py`."""
