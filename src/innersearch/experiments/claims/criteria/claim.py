"""What a claim is."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import pandas as pd

Tables = Mapping[str, pd.DataFrame]  # by name, each over all seeds
Verdict = Literal[
    "reproduced", "consistent", "inconclusive", "underdetermined", "partly", "differs"
]
Finding = tuple[Verdict, str]  # the verdict, and what was measured

SIGNIFICANCE = 1e-3  # of a statistical check, shared among all its points
RELATIVE_ROUNDING, ABSOLUTE_ROUNDING = 1e-9, 1e-12


def at_most(
    values: pd.Series, bounds: pd.Series | float, floor: float = ABSOLUTE_ROUNDING
) -> pd.Series:
    """With room for rounding: tables keep 12 digits, and an error under `floor` is arithmetic's."""
    return values <= bounds + RELATIVE_ROUNDING * abs(bounds) + floor


def ends(curve: pd.Series, form: str) -> str:
    first, last = (f"{curve.iloc[i]:{form}} at N = {curve.index[i]:,}" for i in (0, -1))
    return f"from {first} to {last}"


class Claim(NamedTuple):
    name: str
    paper: str
    criterion: str
    covers: str  # how far the verdict reaches
    judge: Callable[[Tables], Finding]
