"""What every trainable controller offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from innersearch.problems.rollout import Decode


class Learned(nn.Module, ABC):
    architecture: dict[str, Any]  # the arguments that build it again

    @abstractmethod
    def every_step(self, tokens: Tensor, first: int) -> Tensor:
        """The next token after each prefix of `first` tokens or more: [b, n, p] to [b, step, p].

        The first `first - 1` tokens are the memory.
        """

    def last_step(self, tokens: Tensor, first: int) -> Tensor:
        return self.every_step(tokens, first)[:, -1]

    def decoder(self) -> Decode:
        """For `rollout`: the first call brings the memory and one state."""
        parts: list[Tensor] = []

        @torch.no_grad()
        def decode(tokens: np.ndarray) -> np.ndarray:
            parts.append(torch.tensor(tokens, dtype=torch.float32))
            return self.last_step(torch.cat(parts)[None], len(parts[0]))[0].numpy()

        return decode


def visible_sources(tokens: Tensor, first: int) -> Tensor:
    """[query, source]: every token sees the memory, and a state also itself and earlier states."""
    places = torch.arange(tokens.shape[1], device=tokens.device)
    return (places < first - 1) | (places <= places[:, None])
