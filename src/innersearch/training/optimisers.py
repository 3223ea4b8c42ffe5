"""Muon (Jordan et al., 2024) and AdamW, each with a state that a checkpoint can store as it is.

Neither derives from `torch.optim.Optimizer`, whose first use imports torch's compiler and so
doubles the start-up of a job. `torch.optim.Muon` also iterates in bfloat16, which is slow on a CPU.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor
from torch.optim.adamw import adamw

MOMENTUM = 0.95
# A Newton-Schulz step maps each singular value s to LINEAR·s + CUBIC·s³ + QUINTIC·s⁵.
NEWTON_SCHULZ_STEPS = 5
LINEAR = 3.4445
CUBIC = -4.7750
QUINTIC = 2.0315


class Optimiser(ABC):
    """A rule that updates parameters from their gradients, with named tensors as its state."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0):
        self.parameters = list(parameters)
        self.weight_decay = weight_decay
        self.states = [self.first_state(parameter) for parameter in self.parameters]

    @abstractmethod
    def first_state(self, parameter: Tensor) -> dict[str, Tensor]:
        """Return a parameter's state before the first step."""

    @abstractmethod
    def step(self, rate: float) -> None:
        """Update every parameter in place, at that learning rate."""

    @property
    def gradients(self) -> list[Tensor]:
        return [cast(Tensor, parameter.grad) for parameter in self.parameters]


class AdamW(Optimiser):
    """Adam with decoupled weight decay, and torch's default constants."""

    def first_state(self, parameter: Tensor) -> dict[str, Tensor]:
        moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
        return moments | {"step": torch.tensor(0.0)}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        adamw(
            self.parameters,
            self.gradients,
            exp_avgs=[state["exp_avg"] for state in self.states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in self.states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in self.states],
            lr=rate,
            weight_decay=self.weight_decay,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            foreach=True,
            amsgrad=False,
            maximize=False,
        )


class Muon(Optimiser):
    """Momentum, orthogonalised by a Newton-Schulz iteration."""

    def first_state(self, parameter: Tensor) -> dict[str, Tensor]:
        return {"velocity": torch.zeros_like(parameter)}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        if not self.parameters:
            return
        velocities = [state["velocity"] for state in self.states]
        torch._foreach_lerp_(velocities, self.gradients, 1 - MOMENTUM)
        momenta = torch._foreach_lerp(self.gradients, velocities, MOMENTUM)
        if self.weight_decay:
            torch._foreach_mul_(self.parameters, 1 - rate * self.weight_decay)
        # Matrices of one shape are orthogonalised together, which saves most of the calls.
        by_shape = defaultdict(list)
        for matrix, momentum in zip(self.parameters, momenta, strict=True):
            by_shape[matrix.shape].append((matrix, momentum))
        for (*_, rows, columns), pairs in by_shape.items():
            directions = orthogonalise(torch.stack([momentum for _, momentum in pairs]))
            size = rate * max(1, rows / columns) ** 0.5
            torch._foreach_sub_([matrix for matrix, _ in pairs], directions.unbind(), alpha=size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Move every singular value close to 1, keeping the singular vectors."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    x = x.reshape(-1, *x.shape[-2:])
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.bmm(x.mT)
        polynomial = gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC)
        x = x.baddbmm(polynomial, x, beta=LINEAR)
    return x.reshape(matrices.shape)
