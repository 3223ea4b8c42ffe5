"""claims.csv: one row for each claim, over all seeds."""

import pandas as pd

from innersearch.claims import constructions, figure1, learning, separation
from innersearch.claims.claim import Tables

CLAIMS = [  # in the paper's order, with its figure last
    *constructions.THEOREMS,
    *learning.THEOREMS,
    *constructions.APPENDICES,
    *separation.THEOREMS,
    *figure1.PANELS,
]


def verdicts(tables: Tables) -> pd.DataFrame:
    rows = []
    for claim in CLAIMS:
        verdict, measured = claim.judge(tables)
        rows.append((claim.name, claim.paper, measured, verdict, claim.criterion, claim.covers))
    return pd.DataFrame(
        rows, columns=["claim", "paper", "measured", "verdict", "criterion", "covers"]
    )
