"""`innersearch export`."""

import math
from pathlib import Path

from innersearch.errors import InputError
from innersearch.problems.controller import POLICIES, Controller
from innersearch.search.codes import MAX_NODES, CodeDictionary


def run(problem: str, causal: bool, nodes: int, reward_bound: float, gap: float, out: Path) -> int:
    if not 1 <= nodes <= MAX_NODES:
        raise InputError(f"--nodes must lie between 1 and {MAX_NODES:,}, not {nodes:,}")
    if not 0 < gap < math.inf:
        raise InputError(f"--gap must be positive and finite, not {gap:g}")
    if not 0 <= reward_bound < math.inf:
        raise InputError(f"--reward-bound must be finite and 0 or more, not {reward_bound:g}")
    dictionary = CodeDictionary(nodes)
    policy = POLICIES[problem, causal](
        nodes=nodes, dimension=dictionary.dimension, reward_bound=reward_bound, reward_gap=gap
    )
    Controller(policy, dictionary).export(out)
    return 0
