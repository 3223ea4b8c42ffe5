"""Section 2.3, literally: dense matrices, every token, one forward pass for each prefix."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from innersearch.errors import InputError
from innersearch.transformer.weights import Affine, FeedForward, HeadWeights, Transformer


class Head(nn.Module):
    """One head of softmax attention, with dense matrices B and V."""

    def __init__(self, weights: HeadWeights, causal: bool):
        super().__init__()
        self.score = _parameter(weights.score)
        self.value = _parameter(weights.value)
        self.causal = causal
        self.softmax = nn.Softmax(dim=-1)  # a module, so that a hook can read the attention

    def forward(self, x: Tensor) -> Tensor:
        """Return V X softmax(Xᵀ B X), with tokens as rows: [..., n, p]."""
        scores = x @ self.score.T @ x.mT  # [..., query, source]
        if self.causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
        return self.softmax(scores) @ x @ self.value.T


class Layer(nn.ModuleDict):
    """A layer of attention, which adds its heads' outputs to its input."""

    def forward(self, x: Tensor) -> Tensor:
        return x + sum(head(x) for head in self.values())


class Reference(nn.Module):
    """A model of the class as a torch module, computed as section 2.3 defines it."""

    def __init__(self, model: Transformer, token_width: int | None = None):
        """Copy a model's weights into dense parameters.

        Tokens of `token_width` lack the last registers, which are the model's own scratch.
        """
        super().__init__()
        self._model = model
        self._token_width = token_width
        self.ffns: Any = nn.ModuleList(map(_ffn, model.ffns))
        self.layers: Any = nn.ModuleList(
            Layer({_module_name(name): Head(head, model.causal) for name, head in layer.items()})
            for layer in model.layers
        )

    def forward(self, tokens: Tensor | np.ndarray) -> Tensor:
        """Return the output for every token: [..., n, p]. The last row is the next token."""
        x = torch.as_tensor(tokens).to(self.ffns[0][0].weight)
        width = x.shape[-1]
        if self._token_width and width not in (self._token_width, self._model.layout.width):
            raise InputError(f"a token of this model has {self._token_width} numbers, not {width}")
        x = self.ffns[0](nn.functional.pad(x, (0, self._model.layout.width - width)))
        for layer, ffn in zip(self.layers, self.ffns[1:], strict=True):
            x = ffn(layer(x))
        return x[..., :width]

    @torch.no_grad()
    def predict(self, tokens: np.ndarray, first: int) -> np.ndarray:
        """Return the last token's output for each prefix of `first` tokens or more."""
        return np.stack([self(tokens[:end])[-1].numpy() for end in range(first, len(tokens) + 1)])

    def weights(self) -> Transformer:
        """Return the parameters as they are now, as weights that a `Controller` takes."""
        ffns = tuple(
            tuple(Affine(_sparse(each.weight), _array(each.bias)) for each in ffn[::2])
            for ffn in self.ffns
        )
        layers = tuple(
            {
                name: HeadWeights(_sparse(head.score), _sparse(head.value))
                for name, head in zip(names, layer.values(), strict=True)
            }
            for names, layer in zip(self._model.layers, self.layers, strict=True)
        )
        return replace(self._model, ffns=ffns, layers=layers)


def _module_name(head: str) -> str:
    """Return a name for a head's module that torch accepts.

    Without a prefix, the head `forward` would hide its layer's method. torch allows no dot.
    """
    return "head_" + head.replace(".", "_")


def _ffn(maps: FeedForward) -> nn.Sequential:
    """Return the module for ψ(x) = A_L σ(… σ(A_1 x + b_1) …) + b_L."""
    parts: list[nn.Module] = []
    for weight, bias in maps:
        linear = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
        linear.weight = _parameter(weight)
        linear.bias = nn.Parameter(torch.tensor(bias))
        parts += [linear, nn.ReLU()]
    return nn.Sequential(*parts[:-1])


def _parameter(matrix: sparse.csr_array) -> nn.Parameter:
    return nn.Parameter(torch.tensor(matrix.toarray()))


def _array(parameter: Tensor) -> np.ndarray:
    return parameter.detach().cpu().double().numpy().copy()


def _sparse(parameter: Tensor) -> sparse.csr_array:
    return sparse.csr_array(_array(parameter))
