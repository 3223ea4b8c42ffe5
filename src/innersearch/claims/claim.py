"""What a claim is."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import pandas as pd

Tables = Mapping[str, pd.DataFrame]  # by name, each over all seeds
Verdict = Literal["reproduced", "consistent", "inconclusive", "partly", "differs"]
Finding = tuple[Verdict, str]  # the verdict, and what was measured

SIGNIFICANCE = 1e-3  # of a statistical check, shared among all its points
RELATIVE_ROUNDING, ABSOLUTE_ROUNDING = 1e-9, 1e-12


def at_most(
    values: pd.Series, bounds: pd.Series | float, floor: float = ABSOLUTE_ROUNDING
) -> pd.Series:
    """With room for rounding: tables keep 12 digits, and an error under `floor` is arithmetic's."""
    return values <= bounds + RELATIVE_ROUNDING * abs(bounds) + floor


class Claim(NamedTuple):
    name: str
    paper: str
    criterion: str
    judge: Callable[[Tables], Finding]
