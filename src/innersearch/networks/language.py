"""A language model's two search layers: Llama's attention and SwiGLU, tied across coordinates.

A step holds two symbols, its previous node and its current one, and some scalars. An edge holds its
parent, its child and its level. Any other word is a blank, whose key and value are zero. Symbols
are only compared, and mixed with gates that the scalars set, so the same weights serve any d.
Nothing here knows what search is being run.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from innersearch.networks.network import Decoder, Network
from innersearch.tokens.text import DIMENSION, LEVEL_CODE, LEVELS

PAIR_SCALE = 24  # so that the weights on symbols grow as fast as those on levels


@dataclass(frozen=True)
class LanguageConfig:
    heads: int  # of the last layer
    first_heads: int = 1
    scalars: int = 16  # the first of them is always 1
    hidden: int = 32  # units of the first MLP, on the scalars
    gates: int = 16  # units of the last MLP, in each coordinate
    sharpening: float = 256  # the factor on all scores after training


class Text(NamedTuple):
    edges: Tensor  # [b, edge, parent or child, d]
    levels: Tensor  # [b, edge]
    steps: Tensor  # [b, step, previous or current, d]
    blanks: Tensor  # [step]: how many words up to it are no edge


class Pass(NamedTuple):
    written: Tensor  # [b, step, d]: its inner product with a symbol is that word's logit
    attention: Tensor  # [b, step, head of either layer, edge]


class LanguageNetwork(Network):
    def __init__(self, config: LanguageConfig):
        super().__init__()
        self.config = config
        first, last, scalars = config.first_heads, config.heads, config.scalars

        def weight(*shape: int, scale: float = 1) -> nn.Parameter:
            return nn.Parameter(torch.randn(shape) * (scale / math.sqrt(shape[-1])))

        self.blocks = nn.ParameterDict(
            {
                "first_query": weight(first, LEVELS, scalars, scale=0.1),
                "first_value": weight(first, scalars - 1, LEVELS, scale=0.5),
                "gate": weight(config.hidden, scalars),
                "up": weight(config.hidden, scalars),
                "down": weight(scalars - 1, config.hidden, scale=0.5),
                "last_query": weight(last, LEVELS, scalars, scale=0.1),
                "last_value": weight(last, scalars - 1, LEVELS, scale=0.5),
                "last_gate": weight(config.gates, scalars),
            }
        )
        self.symbols = nn.ParameterDict(
            {
                "first_pairs": weight(first, 2, 2, scale=0.3),  # the step's symbols by the edge's
                "last_pairs": weight(last, 2, 2, scale=0.3),
                "last_ends": weight(last, 2),  # how a head mixes an edge's parent and child
                "last_up": weight(config.gates, 2 + last, scale=0.5),
            }
        )

    @property
    def dimension(self) -> int:
        return DIMENSION

    @property
    def heads(self) -> list[str]:
        counts = (self.config.first_heads, self.config.heads)
        return [f"{i}{chr(ord('a') + j)}" for i, count in enumerate(counts) for j in range(count)]

    def weights(self, factor: float) -> dict[str, Tensor]:
        """With the scores times `factor`, and a row of zeros for the scalar that stays 1."""
        found = {**self.blocks, **self.symbols}
        for name in ("first_query", "last_query"):
            found[name] = factor * found[name]
        for name in ("first_pairs", "last_pairs"):
            found[name] = factor * PAIR_SCALE * found[name]
        for name in ("first_value", "down", "last_value"):
            found[name] = pad(found[name], (0, 0, 1, 0))
        return found

    @torch.no_grad()
    def final_weights(self) -> dict[str, np.ndarray]:
        """The float32 numbers that are run, proved and compiled."""
        weights = self.weights(self.config.sharpening)
        return {name: matrix.detach().cpu().numpy().copy() for name, matrix in weights.items()}

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        written = forward(in_float64(self.final_weights()), text_of(tokens.cpu(), first)).written
        return _as_tokens(written).float()

    def decoder(self) -> "TextDecoder":
        return TextDecoder(self)


def forward(w: dict[str, Tensor], text: Text, noise: float = 0) -> Pass:
    """The scores get Gaussian noise of deviation `noise`."""
    b, steps, _, d = text.steps.shape
    code = text.steps.new_tensor(LEVEL_CODE)[text.levels]  # [b, edge, k]
    overlaps = torch.einsum("bsid,bejd->bsije", text.steps, text.edges).flatten(2, 3)
    blanks = text.blanks.log()[:, None, None]  # all of them together, as one source

    def attention(layer: str, scalars: Tensor) -> Tensor:
        queries = torch.einsum("bsc,hkc->bshk", scalars, w[f"{layer}_query"]).flatten(1, 2)
        scores = (queries @ code.mT).view(b, steps, -1, code.shape[1])  # [b, step, head, edge]
        scores = scores + w[f"{layer}_pairs"].flatten(1) @ overlaps
        scores = torch.cat([scores, blanks.expand(*scores.shape[:3], 1)], dim=-1)
        if noise:
            scores = scores + noise * torch.randn(scores.shape).to(scores.device)
        return scores.softmax(-1)[..., :-1]

    def values(layer: str, shares: Tensor) -> Tensor:
        levels = (shares.flatten(1, 2) @ code).view(b, steps, -1)
        return levels @ w[f"{layer}_value"].mT.flatten(0, 1)

    scalars = torch.eye(1, w["gate"].shape[1]).to(code).expand(b, steps, -1)
    first = attention("first", scalars)
    scalars = scalars + values("first", first)
    scalars = scalars + (silu(scalars @ w["gate"].T) * (scalars @ w["up"].T)) @ w["down"].T

    last = attention("last", scalars)
    scalars = scalars + values("last", last)
    ends = (last.flatten(1, 2) @ text.edges.flatten(2)).view(b, steps, -1, 2, d)
    read = (w["last_ends"][..., None] * ends).sum(dim=3)  # [b, step, head, d]
    gains = silu(scalars @ w["last_gate"].T) @ w["last_up"]  # [b, step, register]
    written = (gains[..., None] * torch.cat([text.steps, read], dim=2)).sum(dim=2)
    return Pass(written, torch.cat([first, last], dim=2).detach())


def in_float64(weights: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(matrix, dtype=torch.float64) for name, matrix in weights.items()}


def text_of(tokens: Tensor, first: int) -> Text:
    """From `TextFormat`'s tokens, [b, n, p], whose step number `first - 1` is `<go>`."""
    edges, symbols = first - 1, tokens[..., :-2].double().unflatten(-1, (3, -1))
    current = symbols[:, edges:, 2]
    previous = torch.cat([current[:, :1], current[:, :-1]], dim=1)
    before_go = 1 + 2 * edges  # the start, and two names for each edge
    return Text(
        edges=symbols[:, :edges, :2].contiguous(),
        levels=tokens[:, :edges, -2].long(),
        steps=torch.stack([previous, current], dim=2),
        blanks=before_go + 1 + torch.arange(current.shape[1], dtype=torch.float64),
    )


def _as_tokens(written: Tensor) -> Tensor:
    return pad(written, (2 * written.shape[-1], 2))


class TextDecoder(Decoder):
    """It keeps the edges and the last step, since a step reads nothing else."""

    def __init__(self, model: LanguageNetwork):
        self._heads, self._weights = model.heads, in_float64(model.final_weights())
        self._text: Text | None = None
        self._steps = 0

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        new = text_of(torch.tensor(tokens)[None], first=len(tokens))
        if self._text:
            steps = torch.stack([self._text.steps[:, :, 1], new.steps[:, :, 1]], dim=2)
            new = self._text._replace(steps=steps, blanks=self._text.blanks + 1)
        self._text, self._last = new, forward(self._weights, new)
        self._steps += 1
        return _as_tokens(self._last.written)[0, 0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """On the edges and then the steps. What is missing from 1 went to the blanks."""
        shares = pad(self._last.attention[0, 0], (0, self._steps)).numpy()
        return dict(zip(self._heads, shares, strict=True))
