"""The one training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from innersearch.learning.muon import Muon
from innersearch.progress import progress

WARM_UP_STEPS = 30


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Draw torch's random numbers from `rng`, and leave its global state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**63)))
        yield


def train(
    model: nn.Module, loss_at: Callable[[int], Tensor], steps: int, rate: float, label: str
) -> None:
    """Minimise `loss_at(step)`, with Muon on the hidden matrices and AdamW on the rest."""
    hidden = {
        name: parameter
        for name, parameter in model.named_parameters()
        if parameter.ndim > 1 and name.startswith("blocks.")
    }
    others = [parameter for name, parameter in model.named_parameters() if name not in hidden]
    optimisers = [Muon(hidden.values(), rate), torch.optim.AdamW(others, rate, weight_decay=0)]
    for step in progress(range(steps), label):
        model.zero_grad()
        loss_at(step).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * _schedule(step, steps)
            optimiser.step()


def _schedule(step: int, steps: int) -> float:
    """Warm up, hold, and decay linearly over the second half."""
    return min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
