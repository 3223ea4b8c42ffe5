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
RELATIVE_ROUNDING = 1e-9
ABSOLUTE_ROUNDING = 1e-12


def at_most(
    values: pd.Series, bounds: pd.Series | float, floor: float = ABSOLUTE_ROUNDING
) -> pd.Series:
    """Return whether each value is at most its bound, with room for rounding.

    Tables keep 12 digits, and an excess under `floor` comes from the arithmetic.
    """
    return values <= bounds + RELATIVE_ROUNDING * abs(bounds) + floor


def course(curve: pd.Series, form: str) -> str:
    """Describe a curve, as "goes from … at N = … to … at N = …", or as "is …" at a single N."""
    first = f"{curve.iloc[0]:{form}} at N = {curve.index[0]:,}"
    last = f"{curve.iloc[-1]:{form}} at N = {curve.index[-1]:,}"
    return f"goes from {first} to {last}" if len(curve) > 1 else f"is {first}"


class Claim(NamedTuple):
    """One statement of the paper, with our criterion for it and the function that applies that."""

    name: str
    paper: str
    criterion: str
    covers: str  # how far the verdict reaches; `verdicts` fills in the trees in its braces
    judge: Callable[[Tables], Finding]
    tables: list[str]  # the evidence, and all that the judge is given
    figures: list[str]  # those that show the evidence
