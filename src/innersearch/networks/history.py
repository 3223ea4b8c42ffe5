"""How a model's training went. It is stored with the weights."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd


class Stretch(NamedTuple):
    """Some steps of training."""

    step: int  # its last, counted over all attempts
    attempt: int
    phase: str
    loss: float  # the mean


@dataclass(frozen=True)
class Training:
    converged: bool  # whether it passed on the validation trees before the budget ended
    attempts: int
    steps: int  # of all attempts together
    lost_steps: int  # of the attempts that did not give this model
    validation: float  # the share of the validation trees that this model walks exactly
    stretches: list[Stretch] = field(repr=False)

    @property
    def losses(self) -> pd.DataFrame:
        return pd.DataFrame(self.stretches, columns=list(Stretch._fields))
