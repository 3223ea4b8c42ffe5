"""Greedy search against DFS on the Game of 24."""

from fractions import Fraction
from itertools import combinations_with_replacement, islice

import pandas as pd

from innersearch.apps.game24 import is_solvable, play
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table


def sample(seed: int, puzzles: int) -> list[tuple[int, ...]]:
    """Draw hands of four cards from 1 to 13, among those that have an answer."""
    hands = list(combinations_with_replacement(range(1, 14), 4))
    drawn = (hands[i] for i in stream(seed, "game24").permutation(len(hands)))
    solvable = (hand for hand in drawn if is_solvable(tuple(map(Fraction, hand))))
    return sorted(islice(solvable, puzzles))


def game24_table(seed: int, settings: Settings, outputs: TableFile) -> None:
    """Play each drawn hand with DFS and with greedy search, and write a row for each game."""
    rows = []
    for hand in progress(sample(seed, settings.game24.puzzles), "game24"):
        for policy in ("dfs", "greedy"):
            expression, visits, exact = play(hand, greedy=policy == "greedy")
            puzzle = " ".join(map(str, hand))
            rows.append(
                (puzzle, policy, int(expression is not None), visits, int(exact), expression)
            )
    columns = ["puzzle", "policy", "solved", "visits", "matches_teacher", "expression"]
    write_table(outputs.table, pd.DataFrame(rows, columns=columns))
