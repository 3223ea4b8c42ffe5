"""Greedy search against DFS on the Game of 24."""

from fractions import Fraction
from itertools import combinations_with_replacement, islice
from pathlib import Path

import pandas as pd

from innersearch.pipeline.job import run_job
from innersearch.problems.puzzles import play
from innersearch.progress import progress
from innersearch.randomness import stream
from innersearch.search.game24 import is_solvable
from innersearch.tables import write_table


def sample(seed: int, puzzles: int) -> list[tuple[int, ...]]:
    """Among the hands of four cards from 1 to 13 that have an answer."""
    hands = list(combinations_with_replacement(range(1, 14), 4))
    drawn = (hands[i] for i in stream(seed, "game24").permutation(len(hands)))
    return sorted(islice((h for h in drawn if is_solvable(tuple(map(Fraction, h)))), puzzles))


def main(seed: int, puzzles: int, table: Path) -> None:
    rows = []
    for hand in progress(sample(seed, puzzles), "game24"):
        for policy in ("dfs", "greedy"):
            expression, visits, exact = play(hand, greedy=policy == "greedy")
            puzzle = " ".join(map(str, hand))
            rows.append(
                (puzzle, policy, int(expression is not None), visits, int(exact), expression)
            )
    columns = ["puzzle", "policy", "solved", "visits", "matches_teacher", "expression"]
    write_table(table, pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    run_job(main)
