"""The causal DFS controller, compiled into a stock Llama checkpoint."""
