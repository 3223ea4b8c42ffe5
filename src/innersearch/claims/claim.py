"""What a claim is."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import pandas as pd

Tables = Mapping[str, pd.DataFrame]  # by name, each over all seeds
Verdict = Literal["reproduced", "consistent", "partly", "differs"]
Finding = tuple[Verdict, str]  # the verdict, and what was measured

SIGNIFICANCE = 1e-3  # of a statistical check, shared among all its points


class Claim(NamedTuple):
    name: str
    paper: str
    criterion: str
    judge: Callable[[Tables], Finding]
