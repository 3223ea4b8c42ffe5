"""A controller that sees embeddings through inner products alone, so it runs at any d.

A token is a few vector registers [r, d] and a few scalars. Linear maps mix whole registers.
Nothing trains it any more, and it is here so that stored weights still run.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from innersearch.networks.network import Decoder, Network, Stream, visible_sources

# The parts of a token of Problem II
TOKEN_VECTORS = 4
TOKEN_SCALARS = 6
# The parts of a query, a key or a value
HEAD_VECTORS = 2
HEAD_SCALARS = 16
SCALARS_NORM = 4  # √HEAD_SCALARS: divided by it, the scalars weigh as much as one vector
PRODUCTS = 8  # inner products that an FFN sees
GATES = 8  # vectors that an FFN scales and writes
SCORE_SCALE = 4
TEST_DIMENSION = 64  # chosen on validation trees


@dataclass(frozen=True)
class GeneralConfig:
    """The sizes of a `GeneralNetwork`."""

    layers: int
    heads: int
    vectors: int = 8  # registers of a token inside the model
    scalars: int = 32
    ffn_width: int = 64


class Block(nn.Module):
    """The weights of one layer. Attention runs between its `project` and its `update`."""

    def __init__(self, config: GeneralConfig):
        super().__init__()
        vectors = config.vectors
        scalars = config.scalars
        heads = config.heads
        self.heads = heads
        self.attention_norm = nn.LayerNorm(scalars)
        self.ffn_norm = nn.LayerNorm(scalars)
        self.vectors_in = nn.Linear(vectors, 3 * heads * HEAD_VECTORS, bias=False)
        self.scalars_in = nn.Linear(scalars, 3 * heads * HEAD_SCALARS)
        self.vectors_out = nn.Linear(heads * HEAD_VECTORS, vectors, bias=False)
        self.scalars_out = nn.Linear(heads * HEAD_SCALARS, scalars)
        self.ffn_reads = nn.Linear(vectors, 2 * PRODUCTS + GATES, bias=False)
        self.ffn = nn.Sequential(
            nn.Linear(scalars + PRODUCTS, config.ffn_width),
            nn.ReLU(),
            nn.Linear(config.ffn_width, scalars + GATES),
        )
        self.ffn_writes = nn.Linear(GATES, vectors, bias=False)

    def project(self, x: Stream) -> Tensor:
        """Return the queries, keys and values: [3, b, head, n, HEAD_VECTORS * d + HEAD_SCALARS]."""
        vectors = self.vectors_in(x.vectors).unflatten(-1, (3, self.heads, -1))
        scalars = self.scalars_in(self.attention_norm(x.scalars)).unflatten(-1, (3, self.heads, -1))
        vectors = vectors.permute(3, 0, 4, 1, 2, 5).flatten(-2)  # from [b, n, d, 3, head, r]
        scalars = scalars.permute(2, 0, 3, 1, 4)  # from [b, n, 3, head, s]
        return torch.cat([vectors, scalars / SCALARS_NORM], dim=-1)

    def update(self, x: Stream, mixed: Tensor) -> Stream:
        """Add what the heads have gathered, [b, head, n, ·], and then the FFN's output."""
        moved = mixed[..., :-HEAD_SCALARS].unflatten(-1, (-1, HEAD_VECTORS))  # [b, head, n, d, r]
        moved = moved.permute(0, 2, 3, 1, 4).flatten(-2)  # [b, n, d, head × r]
        vectors = x.vectors + self.vectors_out(moved)
        gathered = mixed[..., -HEAD_SCALARS:].transpose(1, 2).flatten(-2)  # [b, n, head × s]
        scalars = x.scalars + self.scalars_out(SCALARS_NORM * gathered)

        left, right, gated = self.ffn_reads(vectors).split([PRODUCTS, PRODUCTS, GATES], dim=-1)
        seen = torch.cat([self.ffn_norm(scalars), (left * right).sum(dim=-2)], dim=-1)
        written, gates = self.ffn(seen).split([scalars.shape[-1], GATES], dim=-1)
        return Stream(vectors + self.ffn_writes(gated * gates[:, :, None]), scalars + written)


def attend(queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None = None) -> Tensor:
    return functional.scaled_dot_product_attention(
        queries, keys, values, visible, scale=SCORE_SCALE
    )


class GeneralNetwork(Network):
    """A network for Problem II that runs at any d, and whose states see no later states."""

    architecture = "general"
    config_class = GeneralConfig

    def __init__(self, config: GeneralConfig):
        super().__init__()
        self.config = config
        self.vectors_in = nn.Linear(TOKEN_VECTORS, config.vectors, bias=False)
        self.scalars_in = nn.Linear(TOKEN_SCALARS, config.scalars)
        self.blocks: Any = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.output = nn.Linear(config.vectors, TOKEN_VECTORS, bias=False)

    @property
    def dimension(self) -> int:
        return TEST_DIMENSION

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        return self.run(tokens, first)[0]

    def decoder(self) -> Decoder:
        return CachedDecoder(self)

    def run(self, tokens: Tensor, first: int) -> tuple[Tensor, list[Tensor]]:
        """Return the predictions, [b, step, p], and each layer's queries, keys and values."""
        x = self.embed(tokens)
        visible = visible_sources(tokens, first)
        layers = []
        for block in self.blocks:
            layers.append(block.project(x))
            queries, keys, values = layers[-1]
            if block is self.blocks[-1]:  # nothing reads the memory's last outputs
                x = Stream(x.vectors[:, first - 1 :], x.scalars[:, first - 1 :])
                queries = queries[:, :, first - 1 :]
                visible = visible[first - 1 :]
            x = block.update(x, attend(queries, keys, values, visible))
        return self.read_out(x), layers

    def embed(self, tokens: Tensor) -> Stream:
        """Map tokens [b, n, p] to the model's own registers."""
        vectors = tokens[..., :-TOKEN_SCALARS].unflatten(-1, (TOKEN_VECTORS, -1)).mT
        return Stream(self.vectors_in(vectors), self.scalars_in(tokens[..., -TOKEN_SCALARS:]))

    def read_out(self, x: Stream) -> Tensor:
        """Return the predicted tokens, with 0 for their scalars, which the projector restores."""
        return functional.pad(self.output(x.vectors).mT.flatten(-2), (0, TOKEN_SCALARS))


class CachedDecoder(Decoder):
    """A decoder that keeps each layer's keys and values, so a step computes one token."""

    def __init__(self, model: GeneralNetwork):
        self._general = model
        self._count = 0  # the tokens so far
        self._caches: list[Tensor] = []  # for each layer, [3, 1, head, capacity, ·]

    @torch.no_grad()
    @torch.autocast("cpu", enabled=False)
    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        model = self._general
        batch = torch.tensor(tokens, dtype=torch.float32)[None]
        self._count += len(tokens)
        if not self._caches:
            predicted, self._caches = model.run(batch, len(tokens))
            return predicted[0, -1].numpy()
        x = model.embed(batch)
        end = self._count
        for layer, block in enumerate(model.blocks):
            if self._caches[layer].shape[3] < end:  # it is full, so double its capacity
                self._caches[layer] = self._caches[layer].repeat(1, 1, 1, 2, 1)
            self._caches[layer][:, :, :, end - 1 : end] = block.project(x)
            queries, keys, values = self._caches[layer][:, :, :, :end]
            x = block.update(x, attend(queries[:, :, -1:], keys, values))
        return model.read_out(x)[0, 0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        attention = {}
        for layer, cache in enumerate(self._caches):
            queries, keys, _ = cache[:, 0, :, : self._count]  # each is [head, n, ·]
            scores = SCORE_SCALE * queries[:, -1:] @ keys.mT  # [head, 1, n]
            for head, weights in enumerate(scores.softmax(-1)):
                attention[f"head {layer}.{head}"] = weights[0].numpy()
        return attention
