"""What every trainable controller offers."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class Stream(NamedTuple):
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
        """The next token after each prefix of `first` tokens or more: [b, n, p] to [b, step, p].

        The first `first - 1` tokens are the memory.
        """

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        return self.every_step(tokens, first)[:, -1]

    def decoder(self) -> "Decoder":
        return Decoder(self)


class Decoder:
    """For `rollout`, whose first call brings the memory and one state. It keeps no cache."""

    def __init__(self, model: Network):
        self._model = model
        self._parts: list[Tensor] = []

    @torch.no_grad()
    @torch.autocast("cpu", enabled=False)
    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        self._parts.append(torch.tensor(tokens, dtype=torch.float32))
        return self._model.last_step(torch.cat(self._parts)[None], len(self._parts[0]))[0].numpy()

    def attention(self, edge: int) -> dict[str, np.ndarray]:
        """The last token's, for each head that is cached."""
        return {}


def visible_sources(tokens: Tensor, first: int) -> Tensor:
    """[query, source]: every token sees the memory, and a state also itself and earlier states."""
    places = torch.arange(tokens.shape[1], device=tokens.device)
    return (places < first - 1) | (places <= places[:, None])
