"""What every trainable controller offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class Stream(NamedTuple):
    """The residual stream of a batch, split into vector registers and scalars."""

    vectors: Tensor  # [b, n, d, r]
    scalars: Tensor  # [b, n, s]


class Network(nn.Module, ABC):
    """A trainable architecture. Its name leads back to it through `architectures.py`."""

    architecture: ClassVar[str]
    config_class: ClassVar[type]
    config: Any  # the dataclass that builds it, and that is stored with its weights

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The d at which it is run."""

    @abstractmethod
    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        """Predict the next token after each prefix of `first` tokens or more, [b, step, p].

        `tokens` is [b, n, p], and its first `first - 1` tokens are the memory.
        """

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        """Predict the next token after each whole sequence: from [b, n, p] to [b, p]."""
        return self.every_step(tokens, first)[:, -1]

    def decoder(self) -> "Decoder":
        """Return a new decoder for one run in closed loop."""
        return Decoder(self)


class Decoder:
    """Feeds a network a growing sequence for `rollout`, and predicts each next token.

    The first call brings the memory and one state. Each call computes the whole sequence anew.
    """

    def __init__(self, model: Network):
        self._model = model
        self._parts: list[Tensor] = []

    @torch.no_grad()
    @torch.autocast("cpu", enabled=False)
    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        self._parts.append(torch.tensor(tokens, dtype=torch.float32))
        sequence = torch.cat(self._parts)[None]  # [1, n, p]
        first = len(self._parts[0])
        return self._model.last_step(sequence, first)[0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """Return the last token's attention for each head. Only a decoder with a cache has any."""
        return {}


def visible_sources(tokens: Tensor, first: int) -> Tensor:
    """Return a mask, [query, source]: all see the memory, and a state also the states up to it."""
    places = torch.arange(tokens.shape[1], device=tokens.device)
    return (places < first - 1) | (places <= places[:, None])
