"""A language model's two search layers: Llama's attention and SwiGLU, tied across coordinates.

A step holds two symbols, its previous node and its current one, and some scalars. An edge holds its
parent, its child and its level. Any other word is a blank, whose key and value are zero. Symbols
are only compared, and mixed with gates that the scalars set, so the same weights serve any d.
Nothing here knows what search is being run.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from innersearch.tokens.text import LEVEL_CODE, LEVELS


@dataclass(frozen=True)
class LanguageConfig:
    first_heads: int = 4
    heads: int = 4  # of the last layer
    scalars: int = 16  # the first of them is always 1
    hidden: int = 32  # units of the first MLP, on the scalars
    gates: int = 8  # units of the last MLP, in each coordinate
    sharpening: float = 1  # the factor on all scores after training


class Text(NamedTuple):
    edges: Tensor  # [b, edge, parent and child, d]
    levels: Tensor  # [b, edge]
    steps: Tensor  # [b, step, previous and current, d]
    blanks: Tensor  # [step]: how many words up to it are no edge


class LanguageNetwork(nn.Module):
    def __init__(self, config: LanguageConfig):
        super().__init__()
        self.config, scalars = config, config.scalars

        def weight(*shape: int, scale: float = 1) -> nn.Parameter:
            return nn.Parameter(torch.randn(shape) * scale / math.sqrt(shape[-1]))

        first, last = config.first_heads, config.heads
        self.blocks = nn.ParameterDict(
            {
                "first_query": weight(first, LEVELS, scalars, scale=QS),
                "first_value": weight(first, scalars - 1, LEVELS, scale=VS),
                "gate": weight(config.hidden, scalars),
                "up": weight(config.hidden, scalars),
                "down": weight(scalars - 1, config.hidden, scale=0.5),
                "last_query": weight(last, LEVELS, scalars, scale=QS),
                "last_value": weight(last, scalars - 1, LEVELS, scale=VS),
                "last_gate": weight(config.gates, scalars),
            }
        )
        self.symbols = nn.ParameterDict(
            {
                "first_pairs": weight(first, 2, 2, scale=PS),
                "last_pairs": weight(last, 2, 2, scale=PS),
                "last_ends": weight(last, 2),
                "last_up": weight(config.gates, 2 + last, scale=0.5),
            }
        )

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


QS, VS, PS, PAIR_SCALE = 0.1, 0.5, 0.3, 8


def forward(w: dict[str, Tensor], text: Text, noise: float = 0) -> Tensor:
    b, steps, _, d = text.steps.shape
    code = torch.as_tensor(LEVEL_CODE)[text.levels]
    overlaps = torch.einsum("bsid,bejd->bseij", text.steps, text.edges).flatten(3)
    blanks = text.blanks.log()[:, None, None]

    def attention(layer: str, scalars: Tensor) -> Tensor:
        queries = torch.einsum("bsc,hkc->bshk", scalars, w[f"{layer}_query"]).flatten(1, 2)
        scores = (queries @ code.mT).view(b, steps, -1, code.shape[1])
        scores = scores + w[f"{layer}_pairs"].flatten(1) @ overlaps.mT
        scores = torch.cat([scores, blanks.expand(*scores.shape[:3], 1)], dim=-1)
        if noise:
            scores = scores + noise * torch.randn_like(scores)
        return scores.softmax(-1)[..., :-1].flatten(1, 2)

    def values(layer: str, weights: Tensor) -> Tensor:
        return (weights @ code).view(b, steps, -1) @ w[f"{layer}_value"].mT.flatten(0, 1)

    scalars = torch.eye(1, w["gate"].shape[1]).expand(b, steps, -1)
    scalars = scalars + values("first", attention("first", scalars))
    scalars = scalars + (silu(scalars @ w["gate"].T) * (scalars @ w["up"].T)) @ w["down"].T
    weights = attention("last", scalars)
    gains = silu((scalars + values("last", weights)) @ w["last_gate"].T) @ w["last_up"]
    ends = (weights @ text.edges.flatten(2)).view(b, steps, -1, 2, d)
    of_heads = ((gains[..., 2:, None] * w["last_ends"])[..., None] * ends).sum((2, 3))
    return (gains[..., :2, None] * text.steps).sum(2) + of_heads
