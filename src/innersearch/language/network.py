"""A language model's two search layers: Llama's attention and SwiGLU, tied across coordinates.

A step holds two symbols, its previous node and its current one, and some scalars. An edge holds its
parent, its child and its level. Any other word is a blank, whose key and value are zero. Symbols
are only compared, and mixed with gates that the scalars set, so the same weights serve any d.
Nothing here knows what search is being run.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad, silu

from innersearch.errors import InputError, shown
from innersearch.language.format import DIMENSION, LEVEL_CODE, LEVELS
from innersearch.networks.network import Decoder, Network

PAIR_SCALE = 24  # so that the weights on symbols grow as fast as those on levels
LAYERS = ("first", "last")
# The values in `forward` that a probe can watch or replace. Each is [b, step, …].
POINTS = [
    "previous",
    "current",
    "first_scores",
    "first_attention",
    "first_read",
    "first_scalars",
    "mlp_scalars",
    "last_scores",
    "last_attention",
    "last_read",
    "last_scalars",
    "written",
]
Probe = Callable[[str, Tensor], Tensor]  # from a point's name and values to those that go on


@dataclass(frozen=True)
class LanguageConfig:
    heads: int  # of the last layer
    first_heads: int = 1
    scalars: int = 16  # the first of them is always 1
    hidden: int = 32  # units of the first MLP, on the scalars
    gates: int = 16  # units of the last MLP, in each coordinate
    sharpening: float = 256  # the factor on all scores after training
    # Earlier releases' files have neither of these.
    can_end: bool = False  # whether a step can write the top's name without reading it
    own_level_gain: float = 0.0  # how much more a weight counts for its own level; see `weights`


class Text(NamedTuple):
    edges: Tensor  # [b, edge, parent or child, d]
    levels: Tensor  # [b, edge]
    steps: Tensor  # [b, step, previous or current, d]
    top: Tensor  # [b, d]: the symbol of the root's parent, which is also that of the end
    blanks: Tensor  # [step]: how many words up to it are no edge


class LanguageNetwork(Network):
    architecture = "language"
    config_class = LanguageConfig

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

        if config.can_end:
            self.symbols["last_end"] = weight(config.gates, scale=0.5)

    @property
    def dimension(self) -> int:
        return DIMENSION

    @property
    def heads(self) -> list[str]:
        """The heads' names. The digit is the layer, and the letter the place in it."""
        counts = (self.config.first_heads, self.config.heads)
        return [f"{i}{chr(ord('a') + j)}" for i, count in enumerate(counts) for j in range(count)]

    def place_of(self, head: object) -> tuple[str, int]:
        """Return a head's layer, and its place among that layer's heads."""
        if not isinstance(head, str) or head not in self.heads:
            raise InputError(f"no head {shown(head)}; there are {', '.join(self.heads)}")
        return LAYERS[int(head[0])], ord(head[1]) - ord("a")

    def silence(self, head: str) -> None:
        """Change the weights so that a head writes nothing."""
        for matrix in self._output_weights(head):
            matrix.zero_()

    def is_silent(self, head: str) -> bool:
        """Return whether a head's weights let it write nothing."""
        return not any(matrix.any() for matrix in self._output_weights(head))

    def _output_weights(self, head: str) -> list[Tensor]:
        layer, place = self.place_of(head)
        matrices = [self.blocks[f"{layer}_value"]]
        if layer == "last":
            matrices.append(self.symbols["last_ends"])
        return [matrix.data[place] for matrix in matrices]

    def size_of_heads(self) -> Tensor:
        """Return the sum of the norms of the weights by which each head affects the output."""
        by_head = [
            self.blocks["first_value"].flatten(1),
            self.blocks["last_value"].flatten(1),
            self.symbols["last_ends"],
            self.symbols["last_up"][:, 2:].T,
        ]
        return torch.cat([matrix.norm(dim=1) for matrix in by_head]).sum()

    def weights(self, factor: float) -> dict[str, Tensor]:
        """Return the matrices, with the scores times `factor`. None writes to the first scalar."""
        found = {**self.blocks, **self.symbols}
        found.setdefault("last_end", found["last_up"].new_zeros(self.config.gates))
        # In the code, a weight counts for its level and all higher ones, which suits only an order
        # that rises or falls. With this gain it also sets its own level apart from the others.
        if gain := self.config.own_level_gain:
            for layer in LAYERS:
                for name, dim in ((f"{layer}_query", 1), (f"{layer}_value", 2)):
                    found[name] = found[name] + gain * _differences(found[name], dim)
        for name in ("first_query", "last_query"):
            found[name] = factor * found[name]
        for name in ("first_pairs", "last_pairs"):
            found[name] = factor * PAIR_SCALE * found[name]
        for name in ("first_value", "down", "last_value"):
            found[name] = pad(found[name], (0, 0, 1, 0))
        return found

    @torch.no_grad()
    def final_weights(self) -> dict[str, np.ndarray]:
        """Return the float32 numbers that are run, proved and compiled."""
        weights = self.weights(self.config.sharpening)
        return {name: matrix.detach().cpu().numpy().copy() for name, matrix in weights.items()}

    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        written = forward(in_float64(self.final_weights()), text_of(tokens.cpu(), first))
        return as_tokens(written).float()

    def decoder(self) -> "TextDecoder":
        return TextDecoder(self)


def _differences(by_level: Tensor, dim: int) -> Tensor:
    """Return the weights on a level's code that add up to these values, one for each level."""
    return by_level.diff(dim=dim, prepend=torch.zeros_like(by_level.narrow(dim, 0, 1)))


def _unchanged(point: str, values: Tensor) -> Tensor:
    return values


def forward(
    weights: dict[str, Tensor], text: Text, noise: float = 0, probe: Probe = _unchanged
) -> Tensor:
    """Return what each step writes, [b, step, d]. Its inner product with a symbol is a logit.

    The scores get Gaussian noise of deviation `noise`. `probe` sees each of the `POINTS`.
    """
    b, steps, _, d = text.steps.shape
    own = torch.stack(
        [probe("previous", text.steps[:, :, 0]), probe("current", text.steps[:, :, 1])], dim=2
    )
    code = own.new_tensor(LEVEL_CODE)[text.levels]  # [b, edge, k]
    overlaps = torch.einsum("bsid,bejd->bsije", own, text.edges).flatten(2, 3)  # [b, step, 4, edge]
    blanks = text.blanks.log()[:, None, None]  # all of them together, as one source

    def attention(layer: str, scalars: Tensor) -> Tensor:
        """Return [b, step × head, edge]. What is missing from 1 goes to the blanks."""
        queries = torch.einsum("bsc,hkc->bshk", scalars, weights[f"{layer}_query"]).flatten(1, 2)
        scores = (queries @ code.mT).view(b, steps, -1, code.shape[1])  # [b, step, head, edge]
        scores = scores + weights[f"{layer}_pairs"].flatten(1) @ overlaps
        scores = torch.cat([scores, blanks.expand(*scores.shape[:3], 1)], dim=-1)
        if noise:
            scores = scores + noise * torch.randn(scores.shape).to(scores.device)
        shares = probe(f"{layer}_attention", probe(f"{layer}_scores", scores).softmax(-1))
        return shares[..., :-1].flatten(1, 2)

    def added_scalars(layer: str, codes: Tensor) -> Tensor:
        """Return what the heads add to the scalars, from the codes [b, step, head, k] they read."""
        return codes.flatten(2) @ weights[f"{layer}_value"].mT.flatten(0, 1)

    # The first layer reads rewards alone, into the scalars.
    scalars = torch.eye(1, weights["gate"].shape[1]).to(code).expand(b, steps, -1)
    codes = probe("first_read", (attention("first", scalars) @ code).view(b, steps, -1, LEVELS))
    scalars = probe("first_scalars", scalars + added_scalars("first", codes))
    units = silu(scalars @ weights["gate"].T) * (scalars @ weights["up"].T)
    scalars = probe("mlp_scalars", scalars + units @ weights["down"].T)

    # Each head of the last layer also reads a mixture of an edge's two names.
    shares = attention("last", scalars)
    codes = (shares @ code).view(b, steps, -1, LEVELS)
    ends = (shares @ text.edges.flatten(2)).view(b, steps, -1, 2, d)
    names = (weights["last_ends"][..., None] * ends).sum(dim=3)  # [b, step, head, d]
    codes, names = probe("last_read", torch.cat([codes, names], dim=-1)).split([LEVELS, d], dim=-1)
    scalars = probe("last_scalars", scalars + added_scalars("last", codes))

    # The last MLP gives a gain to each name that the step holds and to the top's, and adds them up.
    gates = silu(scalars @ weights["last_gate"].T)
    gains = gates @ weights["last_up"]  # [b, step, name]
    ending = (gates @ weights["last_end"])[..., None] * text.top[:, None]
    return probe("written", (gains[..., None] * torch.cat([own, names], dim=2)).sum(dim=2) + ending)


def in_float64(weights: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.tensor(matrix, dtype=torch.float64) for name, matrix in weights.items()}


def text_of(tokens: Tensor, first: int) -> Text:
    """Read `TextFormat`'s tokens, [b, n, p], of which the one at `first - 1` is `<go>`."""
    edges, symbols = first - 1, tokens[..., :-2].double().unflatten(-1, (3, -1))
    current = symbols[:, edges:, 2]
    previous = torch.cat([current[:, :1], current[:, :-1]], dim=1)
    before_go = 1 + 2 * edges  # the start, and two names for each edge
    return Text(
        edges=symbols[:, :edges, :2].contiguous(),
        levels=tokens[:, :edges, -2].long(),
        steps=torch.stack([previous, current], dim=2),
        top=current[:, 0],
        blanks=before_go + 1 + torch.arange(current.shape[1], dtype=torch.float64),
    )


def as_tokens(written: Tensor) -> Tensor:
    """Put the written symbols into the register `current` of `TextFormat`'s tokens."""
    return pad(written, (2 * written.shape[-1], 2))


class TextDecoder(Decoder):
    """A decoder that keeps only the edges and the last step, since a step reads nothing else."""

    def __init__(self, model: LanguageNetwork):
        self._heads = model.heads
        self._weights = in_float64(model.final_weights())
        self._text: Text | None = None
        self._latest: dict[str, Tensor] = {}  # by the points of the last forward pass
        self._steps = 0

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        new = text_of(torch.tensor(tokens)[None], first=len(tokens))
        if self._text:
            steps = torch.stack([self._text.steps[:, :, 1], new.steps[:, :, 1]], dim=2)
            new = self._text._replace(steps=steps, blanks=self._text.blanks + 1)
        self._text = new
        self._steps += 1
        return as_tokens(forward(self._weights, new, probe=self._keep))[0, 0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return each head's attention on the edges and the steps. The rest went to the blanks."""
        on_edges = torch.cat([self._latest[f"{layer}_attention"][0, 0, :, :-1] for layer in LAYERS])
        return dict(zip(self._heads, pad(on_edges, (0, self._steps)).numpy(), strict=True))

    def _keep(self, point: str, values: Tensor) -> Tensor:
        self._latest[point] = values
        return values
