"""A controller that sees embeddings through inner products alone, so it runs at any d.

A token is a few vector registers [r, d] and a few scalars. Linear maps mix whole registers.
Nothing here knows which register is which, or what search is being run.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from innersearch.learning.learned import Decoder, Learned, visible_sources

TOKEN_VECTORS, TOKEN_SCALARS = 4, 6  # of Problem II's tokens
HEAD_VECTORS, HEAD_SCALARS = 2, 16  # in a query, a key or a value
PRODUCTS = GATES = 8  # of an FFN
SCORE_SCALE = 4
TEST_DIMENSION, TEST_FACTOR = 64, 1.0  # both chosen on validation trees


class Stream(NamedTuple):
    vectors: Tensor  # [b, n, d, r]
    scalars: Tensor  # [b, n, s]


class Block(nn.Module):
    def __init__(self, vectors: int, scalars: int, heads: int, ffn_width: int):
        super().__init__()
        self.heads = heads
        self.attention_norm, self.ffn_norm = nn.LayerNorm(scalars), nn.LayerNorm(scalars)
        self.vectors_in = nn.Linear(vectors, 3 * heads * HEAD_VECTORS, bias=False)
        self.scalars_in = nn.Linear(scalars, 3 * heads * HEAD_SCALARS)
        self.vectors_out = nn.Linear(heads * HEAD_VECTORS, vectors, bias=False)
        self.scalars_out = nn.Linear(heads * HEAD_SCALARS, scalars)
        self.ffn_reads = nn.Linear(vectors, 2 * PRODUCTS + GATES, bias=False)
        self.ffn = nn.Sequential(
            nn.Linear(scalars + PRODUCTS, ffn_width),
            nn.ReLU(),
            nn.Linear(ffn_width, scalars + GATES),
        )
        self.ffn_writes = nn.Linear(GATES, vectors, bias=False)

    def project(self, x: Stream) -> Tensor:
        """Queries, keys and values: [3, b, head, n, HEAD_VECTORS * d + HEAD_SCALARS]."""
        vectors = self.vectors_in(x.vectors).unflatten(-1, (3, self.heads, -1))
        scalars = self.scalars_in(self.attention_norm(x.scalars)).unflatten(-1, (3, self.heads, -1))
        parts = vectors.permute(3, 0, 4, 1, 2, 5).flatten(-2), scalars.permute(2, 0, 3, 1, 4) / 4
        return torch.cat(parts, dim=-1)

    def update(self, x: Stream, mixed: Tensor) -> Stream:
        """Add what the heads have gathered, [b, head, n, ·], and then the FFN's output."""
        moved = mixed[..., :-HEAD_SCALARS].unflatten(-1, (-1, HEAD_VECTORS))
        vectors = x.vectors + self.vectors_out(moved.permute(0, 2, 3, 1, 4).flatten(-2))
        scalars = x.scalars + self.scalars_out(
            4 * mixed[..., -HEAD_SCALARS:].transpose(1, 2).flatten(-2)
        )

        left, right, gated = self.ffn_reads(vectors).split([PRODUCTS, PRODUCTS, GATES], dim=-1)
        seen = torch.cat([self.ffn_norm(scalars), (left * right).sum(dim=-2)], dim=-1)
        written, gates = self.ffn(seen).split([scalars.shape[-1], GATES], dim=-1)
        return Stream(vectors + self.ffn_writes(gated * gates[:, :, None]), scalars + written)


class GeneralController(Learned):
    def __init__(self, layers: int, heads: int, vectors: int, scalars: int, ffn_width: int):
        super().__init__()
        self.architecture = {
            "layers": layers,
            "heads": heads,
            "vectors": vectors,
            "scalars": scalars,
            "ffn_width": ffn_width,
        }
        self.vectors_in = nn.Linear(TOKEN_VECTORS, vectors, bias=False)
        self.scalars_in = nn.Linear(TOKEN_SCALARS, scalars)
        self.blocks: Any = nn.ModuleList(
            Block(vectors, scalars, heads, ffn_width) for _ in range(layers)
        )
        self.output = nn.Linear(vectors, TOKEN_VECTORS, bias=False)
        self.dimension = TEST_DIMENSION
        # Training varies these two. Noise rules out reading a count off the attention weights,
        # which works on small trees only.
        self.score_factor, self.score_noise = TEST_FACTOR, 0.0
        self.silenced: list[tuple[int, int]] = []  # the layer and the head of each ablation

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        return self.run(tokens, first)[0]

    def attention(self, tokens: Tensor, first: int) -> Tensor:
        """[b, layer, head, query, source]."""
        visible, layers = visible_sources(tokens, first), self.run(tokens, first)[1]
        return torch.stack([self.pattern(q, k, visible) for q, k, _ in layers], dim=1)

    def decoder(self) -> Decoder:
        return CachedDecoder(self)

    def run(self, tokens: Tensor, first: int) -> tuple[Tensor, list[Tensor]]:
        """The predictions, and each layer's queries, keys and values."""
        x, visible, layers = self.embed(tokens), visible_sources(tokens, first), []
        for layer, block in enumerate(self.blocks):
            layers.append(block.project(x))
            queries, keys, values = layers[-1]
            if layer == len(self.blocks) - 1:  # nothing reads the memory's last outputs
                x = Stream(*(part[:, first - 1 :] for part in x))
                queries, visible = queries[:, :, first - 1 :], visible[first - 1 :]
            x = block.update(x, self.attend(layer, queries, keys, values, visible))
        return self.read_out(x), layers

    def pattern(self, queries: Tensor, keys: Tensor, visible: Tensor | None = None) -> Tensor:
        scores = SCORE_SCALE * self.score_factor * queries @ keys.mT
        return (scores if visible is None else scores.where(visible, -torch.inf)).softmax(dim=-1)

    def attend(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        if self.score_noise and mask is not None:
            noise = self.score_noise * torch.randn(*queries.shape[:3], keys.shape[2])
            mask = noise.to(mask.device).where(mask, -torch.inf)
        scale = SCORE_SCALE * self.score_factor
        mixed = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale)
        if heads := [head for where, head in self.silenced if where == layer]:
            mixed[:, heads] = 0
        return mixed

    def embed(self, tokens: Tensor) -> Stream:
        vectors = tokens[..., :-TOKEN_SCALARS].unflatten(-1, (TOKEN_VECTORS, -1)).mT
        return Stream(self.vectors_in(vectors), self.scalars_in(tokens[..., -TOKEN_SCALARS:]))

    def read_out(self, x: Stream) -> Tensor:
        """Only a token's vectors are predicted; the projector restores its flags."""
        return functional.pad(self.output(x.vectors).mT.flatten(-2), (0, TOKEN_SCALARS))


class CachedDecoder(Decoder):
    def __init__(self, model: GeneralController):
        self._general, self._count = model, 0
        self._caches: list[Tensor] = []  # for each layer, [3, 1, head, capacity, ·]

    @torch.no_grad()
    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        model, batch = self._general, torch.tensor(tokens, dtype=torch.float32)[None]
        self._count += len(tokens)
        if not self._caches:
            predicted, self._caches = model.run(batch, len(tokens))
            return predicted[0, -1].numpy()
        x, end = model.embed(batch), self._count
        for layer, block in enumerate(model.blocks):
            if self._caches[layer].shape[3] < end:
                self._caches[layer] = self._caches[layer].repeat(1, 1, 1, 2, 1)
            self._caches[layer][:, :, :, end - 1 : end] = block.project(x)
            queries, keys, values = self._caches[layer][:, :, :, :end]
            x = block.update(x, model.attend(layer, queries[:, :, -1:], keys, values))
        return model.read_out(x)[0, 0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        layers = (cache[:, 0, :, : self._count] for cache in self._caches)
        return {
            f"head {layer}.{head}": weights[0].numpy()
            for layer, (queries, keys, _) in enumerate(layers)
            for head, weights in enumerate(self._general.pattern(queries[:, -1:], keys))
        }
