"""Section 6's trainable controller: bilinear attention, layer norms and an output map."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from innersearch.networks.network import Network, visible_sources
from innersearch.networks.prefixes import NumberedTokens, Prefixes


@dataclass(frozen=True)
class BilinearConfig:
    """The sizes of a `BilinearNetwork`."""

    width: int  # p, of a token
    layers: int
    heads: int
    ffn_width: int
    # Whether a state sees only the memory and earlier states. No stage trains such a model, but
    # the files of earlier releases hold some.
    masked: bool = False


class BilinearAttention(nn.Module):
    """Attention in which each head has one full matrix for its scores and one for its values."""

    def __init__(self, width: int, heads: int):
        super().__init__()
        self.score = nn.Parameter(torch.randn(heads, width, width) / width)
        self.value = nn.Parameter(torch.randn(heads, width, width) / (heads * width) ** 0.5 / 2)

    def forward(self, sources: Tensor, queries: Tensor, bias: Tensor) -> Tensor:
        """Return what the queries [b, m, p] read from the sources [b, n, p], summed over heads.

        `bias`, [b, m, n], is added to the scores.
        """
        batch, count, width = queries.shape
        heads = len(self.score)
        projected = (queries @ self.score.flatten(0, 1).T).view(batch, count * heads, width)
        scores = (projected @ sources.mT).view(batch, count, heads, -1) * width**-0.5
        weights = (scores + bias[:, :, None]).softmax(dim=-1)
        mixed = (weights.flatten(1, 2) @ sources).view(batch, count, heads * width)
        return mixed @ self.value.mT.flatten(0, 1)

    def over_vocabulary(self, vocabulary: Tensor, prefixes: Prefixes) -> Tensor:
        """Return what each distinct token of each prefix reads from that prefix, [m, p].

        The prefixes share one vocabulary, [v, p], so the scores are computed only once.
        """
        prefix, token = prefixes.present.T
        scores = vocabulary @ self.score.mT @ vocabulary.T * vocabulary.shape[1] ** -0.5
        chosen = scores.transpose(0, 1).contiguous().index_select(0, token)  # [m, head, v]
        bias = prefixes.counts.log().index_select(0, prefix)
        weights = chosen.add_(bias[:, None]).softmax(dim=-1)
        return weights.flatten(1) @ (vocabulary @ self.value.mT).flatten(0, 1)


class Block(nn.Module):
    """One layer: attention and then an FFN, each after a layer norm and with a skip connection."""

    def __init__(self, width: int, heads: int, ffn_width: int):
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = BilinearAttention(width, heads)
        self.ffn = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, ffn_width),
            nn.ReLU(inplace=True),
            nn.Linear(ffn_width, width),
        )

    def forward(self, x: Tensor, bias: Tensor, only: Tensor | None = None) -> Tensor:
        """Return the tokens [b, n, p] after the layer. `bias` is added to the scores.

        With `only`, [b], just that position of each sequence is computed.
        """
        sources = queries = self.attention_norm(x)
        if only is not None:
            chosen = torch.arange(len(x)), only, None
            x = x[chosen]
            queries = sources[chosen]
        x = x + self.attention(sources, queries, bias)
        return x + self.ffn(x)

    def on_prefixes(self, prefixes: Prefixes) -> Tensor:
        """Apply the layer as the first one, and return a row for each distinct token, [m, p].

        If the prefixes share most of their tokens, no padding is computed.
        """
        if not prefixes.share_most_tokens:
            padded = prefixes.padded(prefixes.tokens)  # [b, n, p]
            return prefixes.filled(self(padded, prefixes.bias[:, None]))
        normed = self.attention_norm(prefixes.vocabulary)
        x = prefixes.tokens + self.attention.over_vocabulary(normed, prefixes)
        return x + self.ffn(x)

    def on_last_tokens(self, rows: Tensor, prefixes: Prefixes) -> Tensor:
        """Apply the layer to each prefix's last token alone: from rows [m, p] to [b, p]."""
        x = rows[prefixes.last_rows]
        sources = prefixes.padded(self.attention_norm(rows))  # [b, n, p]
        queries = self.attention_norm(x)  # [b, p]
        x = x + self.attention(sources, queries[:, None], prefixes.bias[:, None])[:, 0]
        return x + self.ffn(x)


def _hiding(visible: Tensor) -> Tensor:
    """Return the bias on the scores that hides every source which is not visible."""
    return torch.where(visible, 0, -torch.inf)


class BilinearNetwork(Network):
    """Section 6's network for Problem II. It works on whole tokens, so its d is fixed."""

    architecture = "bilinear"
    config_class = BilinearConfig

    def __init__(self, config: BilinearConfig):
        super().__init__()
        self.config = config
        width = config.width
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
        """Predict the next token, [b, p], after the first `lengths` of the tokens [b, n, p].

        There is no causal mask: every token of a prefix sees the whole prefix.
        """
        x = tokens[:, : int(lengths.max())]
        visible = (torch.arange(x.shape[1], device=x.device) < lengths[:, None])[:, None]
        *earlier, last = self.blocks
        for block in earlier:
            x = block(x, _hiding(visible))
        x = last(x, _hiding(visible), only=lengths - 1)  # [b, 1, p]
        return self.output(self.norm(x))[:, 0]

    def after(self, prefixes: Prefixes) -> Tensor:
        """Predict the next token after each prefix, [b, p], from its distinct tokens alone.

        It computes the same function as `forward`, but faster.
        """
        blocks: list[Any] = list(self.blocks)
        rows = blocks[0].on_prefixes(prefixes) if len(blocks) > 1 else prefixes.tokens
        for block in blocks[1:-1]:
            rows = prefixes.filled(block(prefixes.padded(rows), prefixes.bias[:, None]))
        return self.output(self.norm(blocks[-1].on_last_tokens(rows, prefixes)))

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        if not self.config.masked:
            numbered = NumberedTokens(tokens)
            walks = torch.arange(len(tokens))
            ends = range(first, tokens.shape[1] + 1)
            batches = (numbered.prefixes(walks, torch.full_like(walks, end)) for end in ends)
            return torch.stack([self.after(prefixes) for prefixes in batches], dim=1)
        x = tokens
        bias = _hiding(visible_sources(tokens, first))[None]
        for block in self.blocks:
            x = block(x, bias)
        return self.output(self.norm(x[:, first - 1 :]))

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        if self.config.masked:
            return super().last_step(tokens, first)
        return self(tokens, torch.full((len(tokens),), tokens.shape[1], device=tokens.device))


class GreedyBilinearNetwork(BilinearNetwork):
    """The same network, for the tokens of Problem I.

    It has a name of its own in a file, since a token's width does not tell the problems apart.
    """

    architecture = "bilinear-greedy"

    @property
    def dimension(self) -> int:
        return (self.config.width - 2) // 4  # p = 4d + 2
