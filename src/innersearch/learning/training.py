"""The one training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from innersearch.errors import InputError
from innersearch.learning import checkpoints
from innersearch.learning.muon import Muon
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.progress import progress

WARM_UP_STEPS = 30
CHECKPOINT_STEPS = 100


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Draw torch's random numbers from `rng`, and leave its global state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**63)))
        yield


def prepare(device: str) -> torch.device:
    """The device, if it is there. One thread, since sums differ between thread counts."""
    torch.set_num_threads(1)
    try:
        return torch.zeros(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"train.device: there is no {device} here ({reason}); use cpu") from error


def optimisers_for(model: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for the rest."""
    hidden = {
        name: parameter
        for name, parameter in model.named_parameters()
        if parameter.ndim > 1 and name.startswith("blocks.")
    }
    others = [parameter for name, parameter in model.named_parameters() if name not in hidden]
    return [Muon(hidden.values(), rate), torch.optim.AdamW(others, rate, weight_decay=0)]


def train(
    model: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    rate: float,
    label: str,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Minimise `loss_at(step)`, from the checkpoint if there is one."""
    optimisers = optimisers_for(model, rate)
    start = checkpoints.resume(checkpoint, model, optimisers) if checkpoint else 0
    for step in progress(range(start, steps), label):
        model.zero_grad()
        loss_at(step).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * _schedule(step, steps)
            optimiser.step()
        if checkpoint and (step + 1) % CHECKPOINT_STEPS == 0:
            checkpoints.save(checkpoint, step + 1, model, optimisers)


def _schedule(step: int, steps: int) -> float:
    """Warm up, hold, and decay linearly over the second half."""
    return min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
