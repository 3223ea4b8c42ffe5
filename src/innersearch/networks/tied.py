"""Section 2.3's Transformer, with its weights tied across the d coordinates of an embedding.

There is no mask, no norm and no bias. A token is a few vector registers and a few scalars, and
every map on the vectors is a small matrix ⊗ I_d, so the same weights serve any d. Nothing here
knows which register is which, or what search is being run.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn

from innersearch.networks.network import Network, Stream

SCORE_SCALE = 4
SCRATCH_VECTORS = 2
SCRATCH_SCALARS = 10
TEST_DIMENSION = 64  # chosen on validation trees


@dataclass(frozen=True)
class TiedConfig:
    """The shape of a token, and the sizes of a `TiedNetwork`."""

    token: str  # a letter for each part of a token, in order: v for a vector, s for a scalar
    layers: int
    heads: int
    vectors: int  # registers of a token inside the model
    scalars: int
    gates: int  # of an FFN, in each coordinate
    hidden: int  # an FFN's units on the scalars
    pooled: int  # an FFN's units on the vectors, which it sums over the coordinates
    first_heads: int | None = None  # in the first layer, if that has another number
    sharpening: float = 2  # the factor on all scores after training; chosen on validation trees

    @classmethod
    def for_token(cls, token: str, layers: int, heads: int) -> Self:
        """Return the usual sizes for a token: its own registers, and some more as scratch."""
        vectors = token.count("v") + SCRATCH_VECTORS
        scalars = token.count("s") + SCRATCH_SCALARS
        return cls(
            token, layers, heads, vectors, scalars, gates=2 * vectors, hidden=2 * scalars, pooled=4
        )

    def places(self, dimension: int) -> tuple[Tensor, Tensor]:
        """Return the indices in a token of its vectors, [d, vector], and its scalars, [scalar]."""
        is_vector = torch.tensor([part == "v" for part in self.token])
        widths = torch.where(is_vector, dimension, 1)
        starts = widths.cumsum(0) - widths
        return starts[is_vector] + torch.arange(dimension)[:, None], starts[~is_vector]

    def dimension_of(self, token_width: int) -> int:
        """Return the d of tokens that have this width."""
        return (token_width - self.token.count("s")) // self.token.count("v")


def _gaussian(tensor: Tensor, deviation: float = 1) -> Tensor:
    """Fill a tensor with Gaussian numbers and return it, unless it has no storage.

    Loading builds a model without storage, and a draw there would import torch's slow compiler.
    """
    return tensor if tensor.is_meta else nn.init.normal_(tensor, std=deviation)


class Ffn(nn.Module):
    """Adds a ReLU network of the scalars to the scalars, and gated registers to the vectors."""

    def __init__(self, config: TiedConfig):
        super().__init__()
        seen = config.scalars + config.pooled
        with warnings.catch_warnings(action="ignore"):  # torch warns if `pooled` is 0
            self.pool = nn.Linear(config.vectors, config.pooled, bias=False)
        self.up = nn.Linear(seen, config.hidden, bias=False)
        self.down = nn.Linear(config.hidden, config.scalars, bias=False)
        self.switch = nn.Linear(seen + config.hidden, config.gates, bias=False)
        self.read = nn.Linear(config.vectors, config.gates, bias=False)
        self.write = nn.Linear(config.gates, config.vectors, bias=False)

    def forward(self, x: Stream) -> Stream:
        coordinate = 1 / math.sqrt(x.vectors.shape[-2])  # the size of one in an embedding
        pooled = coordinate * self.pool(x.vectors).relu().sum(dim=-2)
        seen = torch.cat([x.scalars, pooled], dim=-1)
        hidden = self.up(seen).relu()
        switch = coordinate * self.switch(torch.cat([seen, hidden], dim=-1))[..., None, :]
        value = self.read(x.vectors)
        gated = (switch + value).relu() - (switch - value).relu()
        return Stream(x.vectors + self.write(gated), x.scalars + self.down(hidden))


class Attention(nn.Module):
    """A layer of attention heads whose matrices mix whole registers.

    Source y scores Σ b_ij ⟨y_i, x_j⟩ for query x, plus a bilinear form in their scalars.
    """

    def __init__(self, config: TiedConfig, heads: int):
        super().__init__()
        vectors = config.vectors
        scalars = config.scalars

        def matrices(size: int, deviation: float) -> nn.Parameter:
            return nn.Parameter(_gaussian(torch.empty(heads, size, size)).mul_(deviation))

        self.vector_score = matrices(vectors, 0.5 / math.sqrt(vectors))
        self.scalar_score = matrices(scalars, 0.3 / scalars)
        self.vector_value = matrices(vectors, 0.5 / math.sqrt(vectors * heads))
        self.scalar_value = matrices(scalars, 0.5 / math.sqrt(scalars * heads))

    def forward(self, y: Stream, x: Stream, hidden: Tensor, factor: float, noise: float) -> Stream:
        """Return the queries x, plus what each head reads from the sources y.

        `hidden`, [b, 1, n], is -inf on the padding and 0 elsewhere. The scores are multiplied by
        `factor`, and get Gaussian noise of deviation `noise`.
        """
        vectors, scalars = x
        for head in range(len(self.vector_score)):
            query = (x.vectors @ self.vector_score[head].T).flatten(2)
            scores = query @ y.vectors.flatten(2).mT
            scores = scores + x.scalars @ self.scalar_score[head].T @ y.scalars.mT
            scores = SCORE_SCALE * factor * scores + hidden
            if noise:
                scores = scores + noise * torch.randn(scores.shape).to(scores.device)
            weights = scores.softmax(dim=-1)
            mixed = (weights @ y.vectors.flatten(2)).view_as(vectors)
            vectors = vectors + mixed @ self.vector_value[head].T
            scalars = scalars + weights @ y.scalars @ self.scalar_value[head].T
        return Stream(vectors, scalars)


class TiedNetwork(Network):
    """The trainable controller of the paper's class: an FFN, then attention and FFNs in turn."""

    architecture = "tied"
    config_class = TiedConfig

    def __init__(self, config: TiedConfig):
        super().__init__()
        self.config = config
        vectors = config.token.count("v")
        scalars = config.token.count("s")
        self.vectors_in = nn.Linear(vectors, config.vectors, bias=False)
        self.scalars_in = nn.Linear(scalars, config.scalars, bias=False)
        self.blocks: Any = nn.ModuleList([Ffn(config)])
        first_heads = config.first_heads or config.heads
        for heads in [first_heads] + [config.heads] * (config.layers - 1):
            self.blocks.extend([Attention(config, heads), Ffn(config)])
        self.vectors_out = nn.Linear(config.vectors, vectors, bias=False)
        self.scalars_out = nn.Linear(config.scalars, scalars, bias=False)
        nn.init.orthogonal_(self.vectors_in.weight)
        _gaussian(self.scalars_in.weight, deviation=0.7)

    @property
    def dimension(self) -> int:
        return TEST_DIMENSION

    @property
    def ffns(self) -> list[Ffn]:
        return list(self.blocks[::2])

    @property
    def layers(self) -> list[Attention]:
        return list(self.blocks[1::2])

    def forward(
        self, tokens: Tensor, lengths: Tensor, factor: float = 1, noise: float = 0
    ) -> Tensor:
        """Predict the next token, [b, p], after the first `lengths` of the tokens [b, n, p].

        The scores are multiplied by `factor`, and get Gaussian noise of deviation `noise`.
        """
        tokens = tokens[:, : int(lengths.max())]
        in_prefix = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None]
        hidden = torch.where(in_prefix, 0, -torch.inf)[:, None]
        vectors, scalars = self.config.places(self.config.dimension_of(tokens.shape[-1]))
        x = Stream(self.vectors_in(tokens[..., vectors]), self.scalars_in(tokens[..., scalars]))
        first_ffn, *ffns = self.ffns
        x = first_ffn(x)
        for attention, ffn in zip(self.layers, ffns, strict=True):
            queries = x
            if ffn is ffns[-1]:  # only the last token's output is read
                last = torch.arange(len(tokens)), lengths - 1, None
                queries = Stream(x.vectors[last], x.scalars[last])
            x = ffn(attention(x, queries, hidden, factor, noise))
        predicted = torch.zeros_like(tokens[:, 0])
        predicted[:, vectors] = self.vectors_out(x.vectors[:, 0])
        predicted[:, scalars] = self.scalars_out(x.scalars[:, 0])
        return predicted

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        ends = range(first, tokens.shape[1] + 1)
        return torch.stack([self.last_step(tokens[:, :end], first) for end in ends], dim=1)

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        return self(tokens, torch.full((len(tokens),), tokens.shape[1], device=tokens.device))
