"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from innersearch.errors import InputError
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.progress import progress
from innersearch.training import checkpoints
from innersearch.training.optimisers import AdamW, Muon, Optimiser

WARM_UP_STEPS = 30
CHECKPOINT_STEPS = 100
MOST_CHECKPOINTS = 1000  # each holds every loss so far, so a long run saves less often


@contextmanager
def seeded(rng: np.random.Generator) -> Iterator[None]:
    """Draw torch's random numbers from `rng`, and leave its global state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))  # the CPU's alone
        yield


@contextmanager
def own_torch_settings() -> Iterator[None]:
    """Switch torch to its defaults and the settings of `prepare`, and restore the user's after."""
    threads = torch.get_num_threads()
    dtype = torch.get_default_dtype()
    # torch has no getter for this setting, so see whether a subnormal product becomes 0.
    flushed = bool(torch.tensor(1e-30, dtype=torch.float32) * 1e-10 == 0)
    try:
        torch.set_default_dtype(torch.float32)
        with (
            prepare("cpu"),
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast("cpu", enabled=False),
        ):
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(dtype)
        torch.set_flush_denormal(flushed)


def prepare(device: str) -> torch.device:
    """Set torch up for repeatable training, and return the device. Refuse one that is not there."""
    torch.set_num_threads(1)  # sums differ between thread counts
    torch.set_flush_denormal(True)  # sharp attention makes subnormal numbers, which are slow
    try:
        return torch.zeros(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"train.device: there is no {device} here ({reason}); use cpu") from error


@dataclass(frozen=True)
class Optimisation:
    """The optimiser of a training run, with its learning rate and weight decay."""

    rate: float  # at its peak
    optimiser: str = "muon"  # of the hidden matrices; AdamW trains the rest
    weight_decay: float = 0  # decoupled, and on the hidden matrices alone
    decays: bool = True  # or else the rate stays at its peak


def optimisers_for(model: nn.Module, how: Optimisation) -> list[Optimiser]:
    """Return two optimisers: one for the matrices of the hidden blocks, and AdamW for the rest."""
    named = {name: each for name, each in model.named_parameters() if each.numel()}
    hidden = {
        name: parameter
        for name, parameter in named.items()
        if parameter.ndim > 1 and name.startswith("blocks.")
    }
    others = [parameter for name, parameter in named.items() if name not in hidden]
    kind = Muon if how.optimiser == "muon" else AdamW
    return [kind(hidden.values(), how.weight_decay), AdamW(others)]


def train(
    model: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    how: Optimisation,
    label: str,
    checkpoint: Checkpoint | None = None,
) -> list[float]:
    """Minimise `loss_at(step)`, from the checkpoint if there is one. Return each step's loss."""
    optimisers = optimisers_for(model, how)
    parameters = list(model.parameters())
    losses = checkpoints.resume(checkpoint, model, optimisers) if checkpoint else []
    for step in progress(range(len(losses), steps), label):
        for parameter in parameters:
            parameter.grad = None
        loss = loss_at(step)
        loss.backward()
        losses.append(loss.item())
        nn.utils.clip_grad_norm_(parameters, 1.0)
        for optimiser in optimisers:
            optimiser.step(how.rate * _schedule(step, steps if how.decays else math.inf))
        if checkpoint and len(losses) % max(CHECKPOINT_STEPS, steps // MOST_CHECKPOINTS) == 0:
            checkpoints.save(checkpoint, losses, model, optimisers)
    return losses


def _schedule(step: int, steps: float) -> float:
    """Return the factor on the rate: it warms up, holds, and falls to 0 over the second half."""
    return min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
