"""The generated parts of the README and the docs that state the verdicts."""

import pandas as pd
from doc_tables import REFERENCE, markdown

# A verdict that has no sentence here is shown with its measurement.
IN_PLAIN_WORDS = {
    ("Theorem 3.3", "partly"): (
        "The model that searches a tree while it is being generated makes no mistake. But to "
        "keep its weights within the paper's bound on their norms, it needs "
        "[deeper feed-forward networks](docs/errata.md)."
    ),
    ("Theorem 4.1", "consistent"): (
        "With more training trees, the error falls as fast as stated. The bound has unnamed "
        "constants, so we cannot test the error's value. With another seed "
        "[the test can be inconclusive](docs/verdicts.md#sample-size)."
    ),
    ("Corollary 5.2", "consistent"): (
        "With enough training trees nearly every walk succeeds, but the bound is too loose to test."
    ),
    ("Lemma C.2", "differs"): (
        "A constant in the bound on the size of the model class [grows exponentially with the "
        "number of layers](docs/errata.md), and not polynomially. The paper's conclusions stand."
    ),
    ("Figure 1 right", "underdetermined"): (
        "The accuracy with the fewest trees depends on settings that the paper does not give."
    ),
}


def _claims() -> pd.DataFrame:
    return pd.read_csv(REFERENCE / "claims.csv")


def summary() -> str:
    """Return the count of reproduced claims, and a line on each of the other claims."""
    claims = _claims()
    others = claims[claims["verdict"] != "reproduced"]
    count = f"{len(claims) - len(others)} of the {len(claims)} claims that we test"
    lines = [
        f"- **{row.claim}** (`{row.verdict}`): "
        f"{IN_PLAIN_WORDS.get((row.claim, row.verdict), row.measured)}\n"
        for row in others.itertuples()
    ]
    return f"We reproduce [{count}](docs/verdicts.md). These are the others.\n\n{''.join(lines)}"


def verdicts() -> str:
    """Return the table of all claims, with their measurements and verdicts."""
    table = _claims()[["claim", "paper", "measured", "verdict"]]
    return markdown(table.rename(columns=str.capitalize))
