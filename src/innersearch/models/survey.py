"""The table of `explain`, gathered step by step: what each head reads, and how much it matters."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from innersearch.errors import InputError
from innersearch.models.context import QUERY_GROUPS
from innersearch.models.readings import STANDS_OUT, Shares, standing_out
from innersearch.tokens.kinds import EDGE
from innersearch.trees.tree import Tree, listed_trees

NOTHING = "no kind stands out"
COLUMNS = ["head", "query", "reads", "attention", "present", "broken"]
MOST_NODES = 100  # each step is a whole forward pass, for each head and kind of query

HeadAndQuery = tuple[str, str]


class Explanation(pd.DataFrame):
    """A table that prints in 80 columns, where pandas would leave out what the heads read."""

    def __repr__(self) -> str:
        if list(self.columns) != COLUMNS:
            return super().__repr__()
        headings = "".join(f"{name:>10}" for name in COLUMNS[3:])
        lines = ["head, query", f"    {'reads':<46}{headings}"]
        for head, query, reads, *measures in self.itertuples(index=False):
            numbers = "".join(f"{share:>10.3f}" for share in measures)
            lines += [f"{head}, {query}", f"    {reads:<46}{numbers}"]
        return "\n".join(lines)


def trees_to_explain(trees: Iterable[Tree]) -> list[Tree]:
    """Return a user's trees as a list, and refuse those that would take too long."""
    trees = listed_trees(trees, "explain")
    if (largest := max(map(len, trees))) > MOST_NODES:
        raise InputError(f"explain takes trees of up to {MOST_NODES} nodes, not {largest:,}")
    return trees


class Survey:
    """The measurements so far. The table's rows follow the order of `heads` and `queries`."""

    def __init__(self, heads: list[str], queries: list[str]):
        self._rows = [(head, query) for head in heads for query in queries]
        self._shares: dict[HeadAndQuery, list[Shares]] = defaultdict(list)
        self._on_blanks: dict[HeadAndQuery, list[float]] = defaultdict(list)
        self._broken: Counter[HeadAndQuery] = Counter()
        self._steps = 0

    def count_step(self) -> None:
        """Note one more prediction of the model."""
        self._steps += 1

    def add_attention(self, head: str, query: str, shares: Shares, on_blanks: float = 0) -> None:
        """Note where a head looked. Only a language model has blanks: words that are no edge."""
        self._shares[head, query].append(shares)
        self._on_blanks[head, query].append(on_blanks)

    def count_broken_step(self, head: str, query: str) -> None:
        """Note a step that goes wrong if the head writes nothing for that kind of query."""
        self._broken[head, query] += 1

    def table(self) -> pd.DataFrame:
        """Return a row for each head and each kind of query that has come up."""
        rows = [
            (*row, *self._reading(*row), self._broken[row] / self._steps)
            for row in self._rows
            if row in self._shares
        ]
        return Explanation(pd.DataFrame(rows, columns=COLUMNS).round(3))

    def _reading(self, head: str, query: str) -> tuple[str, float, float]:
        """Return the sources that stand out, their attention, and how often they are present."""
        on_blanks = float(np.mean(self._on_blanks[head, query]))
        if on_blanks >= STANDS_OUT:
            return "no edge", on_blanks, 1.0
        seen = self._shares[head, query]
        attention = np.stack([each.attention for each in seen])
        even = np.stack([each.even for each in seen])
        reading, share, presence = standing_out(attention, even)
        return reading.words(query in QUERY_GROUPS[EDGE]) if reading else NOTHING, share, presence
