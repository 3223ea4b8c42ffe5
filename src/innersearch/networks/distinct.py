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
    """Some prefixes of some walks, as each walk's distinct tokens and their counts in a prefix."""

    tokens: Tensor  # [walk, token, p]
    log_counts: Tensor  # [walk, prefix, token]
    last: Tensor  # [walk, prefix]: which token ends it

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


class DistinctTokens:
    """The distinct tokens of each walk, from which batches of prefixes are cut."""

    def __init__(self, tokens: Tensor):
        """Take whole walks, [walk, n, p]. Each keeps its tokens in the order of first use."""
        numbered = [NumberedTokens(walk[None]) for walk in tokens]
        self._numbers = torch.cat([each.numbers for each in numbered])  # [walk, n]
        self._tokens = pad_sequence([each.vocabulary for each in numbered], batch_first=True)
        counts = functional.one_hot(self._numbers).cumsum(dim=1)  # [walk, prefix, token]
        self._log_counts = counts.to(tokens.dtype).log()

    def batch(self, walks: Tensor, lengths: Tensor) -> Batch:
        """Return the prefixes of those walks that have the `lengths`, [walk, prefix]."""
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
        """Return the scores after scaling, with the noise added."""
        scores = SCORE_SCALE * self.factor * scores
        if not self.noise:
            return scores
        noise = torch.randn(scores.shape, generator=self.generator)
        return scores.add(noise.to(scores.device), alpha=self.noise)


class States(NamedTuple):
    """The residual stream of many tokens, with the vectors held register by register."""

    vectors: Tensor  # [register, token, d]
    scalars: Tensor  # [token, scalar]

    def rows(self) -> Tensor:
        """Return the tokens as [token, feature], the form in which attention compares them."""
        return torch.cat([self.vectors.transpose(0, 1).flatten(1), self.scalars], dim=1)

    def like(self, rows: Tensor) -> Self:
        """Return other tokens of this layout, given their rows."""
        registers, _, d = self.vectors.shape
        vectors, scalars = rows.flatten(0, -2).split([registers * d, self.scalars.shape[1]], dim=1)
        by_register = vectors.unflatten(1, (registers, d)).transpose(0, 1)  # [register, token, d]
        return type(self)(by_register.contiguous(), scalars)

    def mapped(self, on_vectors: Tensor, on_scalars: Tensor) -> Tensor:
        """Apply each head's pair of matrices, and return the rows, [token, head, feature]."""
        vectors = _mix(on_vectors.flatten(0, 1), self.vectors)
        vectors = vectors.unflatten(0, on_vectors.shape[:2])  # [head, register, token, d]
        scalars = self.scalars @ on_scalars.flatten(0, 1).T
        scalars = scalars.unflatten(1, on_scalars.shape[:2])  # [token, head, scalar]
        return torch.cat([vectors.permute(2, 0, 1, 3).flatten(2), scalars], dim=2)


def predict(model: TiedNetwork, batch: Batch, conditions: Conditions) -> Tensor:
    """Predict the next token after each prefix of the batch, [walk, prefix, p]."""
    tokens = batch.tokens.flatten(0, 1)  # [walk × token, p]
    log_counts = batch.log_counts
    vectors, scalars = model.config.places(model.config.dimension_of(tokens.shape[1]))
    embeddings = tokens[:, vectors.T].transpose(0, 1)  # [register, walk × token, d]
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
    """Predict the next token after each prefix of `first` tokens or more, [walk, step, p].

    Unlike in `TiedNetwork.every_step`, the scores are sharpened as they are in a run.
    """
    distinct = DistinctTokens(tokens)
    count, length, width = tokens.shape
    conditions = Conditions(model.config.sharpening, reuses=True)
    device = model.vectors_in.weight.device
    coordinates_of_a_prefix = length * model.config.dimension_of(width)
    prefixes_at_once = max(COORDINATES_AT_ONCE // coordinates_of_a_prefix, 4)
    all_lengths = torch.arange(first, length + 1)
    walks_at_once = max(prefixes_at_once // len(all_lengths), 1)
    rows = []
    for walks in torch.arange(count).split(walks_at_once):
        batches = (
            distinct.batch(walks, lengths.expand(len(walks), -1)).to(device)
            for lengths in all_lengths.split(prefixes_at_once)
        )
        rows.append(torch.cat([predict(model, batch, conditions) for batch in batches], dim=1))
    return torch.cat(rows).cpu()


def _mix(matrix: Tensor, vectors: Tensor) -> Tensor:
    """Apply a matrix to the registers of vectors [register, token, d]."""
    return (matrix @ vectors.flatten(1)).unflatten(1, vectors.shape[1:])


def _feed_forward(ffn: Ffn, x: States) -> States:
    """Compute `Ffn.forward` on states that are held register by register."""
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
    """Apply attention with every token as a query, and return the new rows and the weights.

    The axes of both begin with [walk, prefix, token].
    """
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
    """Return the rows after the FFN. A token that attends as in the prefix before keeps its row."""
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
    """Apply attention with each prefix's last token as the only query, and return its state.

    The sources are mixed first and mapped afterwards, since the queries are few.
    """
    groups, prefixes, tokens = log_counts.shape
    rows = rows.unflatten(0, (groups, tokens))
    last_rows = rows[torch.arange(groups)[:, None], last.view(groups, prefixes)]
    own = x.like(last_rows)
    queries = own.mapped(layer.vector_score, layer.scalar_score)
    queries = queries.view(groups, -1, rows.shape[2])  # [group, prefix × head, feature]
    scores = conditions.disturbed(queries @ rows.mT)
    scores = scores.view(groups, prefixes, -1, tokens)  # [group, prefix, head, source]
    weights = (scores + log_counts[:, :, None]).softmax(dim=-1)
    read = x.like(weights.flatten(1, 2) @ rows)  # a token for each group, prefix and head
    by_head = (groups * prefixes, -1)
    vectors = torch.einsum("hij,jnhd->ind", layer.vector_value, read.vectors.unflatten(1, by_head))
    scalars = torch.einsum("hij,nhj->ni", layer.scalar_value, read.scalars.unflatten(0, by_head))
    return States(own.vectors + vectors, own.scalars + scalars)
