"""Section 6's trainable controller: bilinear attention, layer norms and an output map."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from innersearch.learning.learned import Learned, visible_sources


@dataclass(frozen=True)
class BilinearConfig:
    width: int  # p, of a token of Problem II
    layers: int
    heads: int
    ffn_width: int
    masked: bool = False  # if so, a state sees only the memory and earlier states


class BilinearAttention(nn.Module):
    def __init__(self, width: int, heads: int):
        super().__init__()
        self.score = nn.Parameter(torch.randn(heads, width, width) / width)
        self.value = nn.Parameter(torch.randn(heads, width, width) / (heads * width) ** 0.5 / 2)

    def forward(self, sources: Tensor, queries: Tensor, visible: Tensor) -> Tensor:
        """Sources [b, n, p] and queries [b, m, p]; `visible` broadcasts to [b, m, n]."""
        batch, count, width = queries.shape
        heads = len(self.score)
        projected = (queries @ self.score.flatten(0, 1).T).view(batch, count * heads, width)
        scores = (projected @ sources.mT).view(batch, count, heads, -1) * width**-0.5
        weights = (scores + torch.where(visible, 0, -torch.inf)[:, :, None]).softmax(dim=-1)
        mixed = (weights.flatten(1, 2) @ sources).view(batch, count, heads * width)
        return mixed @ self.value.mT.flatten(0, 1)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, ffn_width: int):
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = BilinearAttention(width, heads)
        self.ffn = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, ffn_width), nn.ReLU(), nn.Linear(ffn_width, width)
        )

    def forward(self, x: Tensor, visible: Tensor, only: Tensor | None = None) -> Tensor:
        """With `only`, [b], just that position of each sequence is a query."""
        sources = queries = self.attention_norm(x)
        if only is not None:
            chosen = torch.arange(len(x)), only, None
            x, queries = x[chosen], sources[chosen]
        x = x + self.attention(sources, queries, visible)
        return x + self.ffn(x)


class BilinearController(Learned):
    def __init__(self, config: BilinearConfig):
        super().__init__()
        self.config, width = config, config.width
        self.blocks = nn.ModuleList(
            Block(width, config.heads, config.ffn_width) for _ in range(config.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.output = nn.Linear(width, width)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    @property
    def dimension(self) -> int:
        return (self.config.width - 6) // 4  # p = 4d + 6

    def forward(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """The next token, [b, p], after the first `lengths` tokens of each sequence [b, n, p].

        There is no causal mask: every token of a prefix sees the whole prefix.
        """
        x = tokens[:, : int(lengths.max())]
        visible = (torch.arange(x.shape[1], device=x.device) < lengths[:, None])[:, None]
        *early, last = self.blocks
        for block in early:
            x = block(x, visible)
        return self.output(self.norm(last(x, visible, only=lengths - 1)))[:, 0]

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        if not self.config.masked:
            ends = torch.arange(first, tokens.shape[1] + 1, device=tokens.device)
            return torch.stack([self(tokens, end.expand(len(tokens))) for end in ends], dim=1)
        x, visible = tokens, visible_sources(tokens, first)[None]
        for block in self.blocks:
            x = block(x, visible)
        return self.output(self.norm(x[:, first - 1 :]))

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        return super().last_step(tokens, first if self.config.masked else tokens.shape[1])
