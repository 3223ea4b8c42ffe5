"""Section 2.3, literally: dense matrices, every column, one forward pass for each prefix."""

import numpy as np
import torch
from torch import Tensor

from innersearch.model.transformer import Transformer


class Reference:
    def __init__(self, model: Transformer):
        self.causal = model.causal
        self.ffns = [
            [(torch.tensor(weight.toarray()), torch.tensor(bias)[:, None]) for weight, bias in ffn]
            for ffn in model.ffns
        ]
        self.layers = [
            [(torch.tensor(b.toarray()), torch.tensor(v.toarray())) for b, v in layer.values()]
            for layer in model.layers
        ]

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """[n, p] to [n, p]. Inside, tokens are columns, as in the paper."""
        x = self.ffn(0, torch.tensor(tokens).T)
        for layer in range(len(self.layers)):
            x = self.ffn(layer + 1, self.attention(layer, x))
        return x.T.numpy()

    def ffn(self, index: int, x: Tensor) -> Tensor:
        """ψ(x) = A_L σ(… σ(A_1 x + b_1) …) + b_L, on each column of x: [p, n]."""
        for depth, (weight, bias) in enumerate(self.ffns[index]):
            x = weight @ (x.relu() if depth else x) + bias
        return x

    def attention(self, layer: int, x: Tensor) -> Tensor:
        """X + Σ_h V_h X softmax(Xᵀ B_h X)."""
        return x + sum(value @ x @ self.pattern(score, x) for score, value in self.layers[layer])

    def pattern(self, score: Tensor, x: Tensor) -> Tensor:
        """[source, query]; each column sums to 1."""
        scores = x.T @ score @ x
        if self.causal:
            scores = scores.masked_fill(torch.ones_like(scores).tril(-1).bool(), -torch.inf)
        return scores.softmax(dim=0)

    def predict(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """The last column's output for each prefix of `first` tokens or more."""
        return np.stack([self(tokens[:end])[-1] for end in range(first, len(tokens) + 1)])
