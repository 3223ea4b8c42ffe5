"""The language model: its words, its network, its training, its proof and its Llama."""
