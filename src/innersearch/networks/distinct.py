"""`TiedNetwork.forward` for many prefixes of the same walks, with less work.

- Equal tokens have equal states, so each is computed once, with the log of its count on its score.
- The prefixes of a walk share the first FFN and the first layer's scores.
- Vectors are held register by register, so that each map on them is one long product.
- Outside training, a token whose attention has not moved is spared the FFN after it.
"""

import math
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from innersearch.networks.prefixes import NumberedTokens
from innersearch.networks.tied import SCORE_SCALE, Attention, Ffn, TiedNetwork

COORDINATES_AT_ONCE = 250_000  # prefixes × tokens × d; more would not stay in the cache
SAME_ATTENTION = 1e-6  # about the rounding of float32


class Batch(NamedTuple):
    tokens: Tensor  # [walk, token, p]
    log_counts: Tensor  # [walk, prefix, token]
    last: Tensor  # [walk, prefix]: which token ends it

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


class DistinctTokens:
    def __init__(self, tokens: Tensor):
        """Whole walks: [walk, n, p]. Each keeps its tokens in the order of their first use."""
        numbered = [NumberedTokens(walk[None]) for walk in tokens]
        self._numbers = torch.cat([each.numbers for each in numbered])  # [walk, n]
        self._tokens = pad_sequence([each.vocabulary for each in numbered], batch_first=True)
        self._log_counts = functional.one_hot(self._numbers).cumsum(dim=1).to(tokens.dtype).log()

    def batch(self, walks: Tensor, lengths: Tensor) -> Batch:
        """For each of the walks, its prefixes of the `lengths`, [walk, prefix]."""
        ends = walks[:, None], lengths - 1
        log_counts = self._log_counts[ends]
        used = int(log_counts.isfinite().sum(dim=-1).max())
        return Batch(self._tokens[walks, :used], log_counts[..., :used], self._numbers[ends])


class Conditions(NamedTuple):
    """How a forward pass may differ from the plain one."""

    factor: float  # on every score
    noise: float = 0  # the deviation of Gaussian noise on every score
    generator: torch.Generator | None = None
    reuses: bool = False  # whether `_where_attention_moved` may spare work

    def disturbed(self, scores: Tensor) -> Tensor:
        scores = SCORE_SCALE * self.factor * scores
        if not self.noise:
            return scores
        noise = torch.randn(scores.shape, generator=self.generator)
        return scores.add(noise.to(scores.device), alpha=self.noise)


class States(NamedTuple):
    vectors: Tensor  # [register, token, d]
    scalars: Tensor  # [token, scalar]

    def rows(self) -> Tensor:
        """[token, feature], the form in which attention compares and mixes tokens."""
        return torch.cat([self.vectors.transpose(0, 1).flatten(1), self.scalars], dim=1)

    def like(self, rows: Tensor) -> Self:
        """Other tokens of this layout, from their rows."""
        registers, _, d = self.vectors.shape
        vectors, scalars = rows.flatten(0, -2).split([registers * d, self.scalars.shape[1]], dim=1)
        return type(self)(
            vectors.unflatten(1, (registers, d)).transpose(0, 1).contiguous(), scalars
        )

    def mapped(self, on_vectors: Tensor, on_scalars: Tensor) -> Tensor:
        """The rows after each head's pair of matrices: [token, head, feature]."""
        vectors = _mix(on_vectors.flatten(0, 1), self.vectors).unflatten(0, on_vectors.shape[:2])
        scalars = (self.scalars @ on_scalars.flatten(0, 1).T).unflatten(1, on_scalars.shape[:2])
        return torch.cat([vectors.permute(2, 0, 1, 3).flatten(2), scalars], dim=2)


def predict(model: TiedNetwork, batch: Batch, conditions: Conditions) -> Tensor:
    """The next token after each prefix: [walk, prefix, p]."""
    tokens, log_counts = batch.tokens.flatten(0, 1), batch.log_counts
    vectors, scalars = model.config.places(model.config.dimension_of(tokens.shape[1]))
    embeddings = tokens[:, vectors.T].transpose(0, 1)
    x = States(_mix(model.vectors_in.weight, embeddings), model.scalars_in(tokens[:, scalars]))
    x = _feed_forward(model.ffns[0], x)
    rows = x.rows()
    for layer, ffn in zip(model.layers[:-1], model.ffns[1:], strict=False):
        if layer is not model.layers[0]:
            x = x.like(rows)
        attended, weights = _for_every_token(layer, x, rows, log_counts, conditions)
        if conditions.reuses:
            rows = _where_attention_moved(ffn, x, attended, weights)
        else:
            rows = _feed_forward(ffn, x.like(attended)).rows()
        # From here on, each prefix has states of its own.
        log_counts = log_counts.flatten(0, 1)[:, None]
    x = _for_the_last_token(model.layers[-1], x, rows, log_counts, batch.last, conditions)
    x = _feed_forward(model.ffns[-1], x)
    predicted = tokens.new_zeros(len(x.scalars), tokens.shape[1])
    predicted[:, vectors] = model.vectors_out(x.vectors.permute(1, 2, 0))
    predicted[:, scalars] = model.scalars_out(x.scalars)
    return predicted.unflatten(0, batch.last.shape)


@torch.no_grad()
def every_step(model: TiedNetwork, tokens: Tensor, first: int) -> Tensor:
    """As `Network.every_step`, with the scores sharpened as they are in a run."""
    distinct, (count, length, width) = DistinctTokens(tokens), tokens.shape
    conditions = Conditions(model.config.sharpening, reuses=True)
    device = model.vectors_in.weight.device
    at_once = max(COORDINATES_AT_ONCE // (length * model.config.dimension_of(width)), 4)
    all_lengths, rows = torch.arange(first, length + 1), []
    for walks in torch.arange(count).split(max(at_once // len(all_lengths), 1)):
        batches = (
            distinct.batch(walks, lengths.expand(len(walks), -1)).to(device)
            for lengths in all_lengths.split(at_once)
        )
        rows.append(torch.cat([predict(model, batch, conditions) for batch in batches], dim=1))
    return torch.cat(rows).cpu()


def _mix(matrix: Tensor, vectors: Tensor) -> Tensor:
    return (matrix @ vectors.flatten(1)).unflatten(1, vectors.shape[1:])


def _feed_forward(ffn: Ffn, x: States) -> States:
    coordinate = 1 / math.sqrt(x.vectors.shape[2])
    pooled = coordinate * _mix(ffn.pool.weight, x.vectors).relu().sum(dim=2).T
    seen = torch.cat([x.scalars, pooled], dim=1)
    hidden = ffn.up(seen).relu()
    switch = coordinate * ffn.switch.weight @ torch.cat([seen, hidden], dim=1).T
    gated = _Gate.apply(switch[..., None], _mix(ffn.read.weight, x.vectors))
    vectors = x.vectors.flatten(1).addmm(ffn.write.weight, gated.flatten(1))
    return States(vectors.view_as(x.vectors), x.scalars + ffn.down(hidden))


class _Gate(torch.autograd.Function):
    """relu(switch + value) - relu(switch - value). Autograd would pass over it twice as often."""

    @staticmethod
    def forward(context: Any, switch: Tensor, value: Tensor) -> Tensor:
        plus, minus = (switch + value).relu_(), (switch - value).relu_()
        context.save_for_backward(plus, minus)
        return plus - minus

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        where_positive = torch.ops.aten.threshold_backward
        plus, minus = (where_positive(gradient, side, 0) for side in context.saved_tensors)
        for_switch = plus.sum(dim=2, keepdim=True) - minus.sum(dim=2, keepdim=True)
        return for_switch, plus.add_(minus)


def _for_every_token(
    layer: Attention, x: States, rows: Tensor, log_counts: Tensor, conditions: Conditions
) -> tuple[Tensor, Tensor]:
    """The rows after the layer, and its attention. Both begin with [walk, prefix, token]."""
    walks, prefixes, tokens = log_counts.shape
    rows = rows.unflatten(0, (walks, tokens))  # [walk, token, feature]
    queries = x.mapped(layer.vector_score, layer.scalar_score)
    queries = queries.view(walks, -1, rows.shape[2])  # [walk, query × head, feature]
    scores = conditions.disturbed(queries @ rows.mT)
    scores = scores.view(walks, 1, tokens, -1, tokens)  # [walk, any prefix, query, head, source]
    weights = (scores + log_counts[:, :, None, None]).softmax(dim=-1)

    values = x.mapped(layer.vector_value, layer.scalar_value)  # [walk × source, head, feature]
    by_head = values.unflatten(0, (walks, tokens)).transpose(1, 2)  # [walk, head, source, feature]
    flat_weights = weights.view(walks, prefixes * tokens, -1)  # [walk, prefix × query, ·]
    read = flat_weights @ by_head.flatten(1, 2)  # the sum over heads and sources
    return rows[:, None] + read.unflatten(1, (prefixes, tokens)), weights


def _where_attention_moved(ffn: Ffn, layout: States, attended: Tensor, weights: Tensor) -> Tensor:
    """The rows after the FFN. A token whose attention is as in the prefix before keeps its row."""
    change = weights.diff(dim=1).abs().amax(dim=(3, 4))  # [walk, prefix after the first, token]
    moved = change.mT > SAME_ATTENTION
    is_new = functional.pad(moved, (1, 0), value=True)  # [walk, token, prefix]
    new_inputs = attended.transpose(1, 2)[is_new]  # [new, feature]
    new_rows = _feed_forward(ffn, layout.like(new_inputs)).rows()
    # A running count of the new rows gives each token the place of its latest one.
    latest = is_new.flatten().cumsum(dim=0).view_as(is_new) - 1
    return new_rows.index_select(0, latest.mT.flatten())


def _for_the_last_token(
    layer: Attention,
    x: States,
    rows: Tensor,
    log_counts: Tensor,
    last: Tensor,
    conditions: Conditions,
) -> States:
    """It mixes the sources first and maps them afterwards, since the queries are few."""
    groups, prefixes, tokens = log_counts.shape
    rows = rows.unflatten(0, (groups, tokens))
    own = x.like(rows[torch.arange(groups)[:, None], last.view(groups, prefixes)])
    queries = own.mapped(layer.vector_score, layer.scalar_score).view(groups, -1, rows.shape[2])
    scores = conditions.disturbed(queries @ rows.mT).view(groups, prefixes, -1, tokens)
    weights = (scores + log_counts[:, :, None]).softmax(dim=-1)
    read = x.like(weights.flatten(1, 2) @ rows)
    by_head = (groups * prefixes, -1)
    vectors = torch.einsum("hij,jnhd->ind", layer.vector_value, read.vectors.unflatten(1, by_head))
    scalars = torch.einsum("hij,nhj->ni", layer.scalar_value, read.scalars.unflatten(0, by_head))
    return States(own.vectors + vectors, own.scalars + scalars)
