"""`innersearch export`."""

import math
import sys
from pathlib import Path

from innersearch.errors import InputError
from innersearch.problems.controller import POLICIES, Controller
from innersearch.search.codes import MAX_NODES, CodeDictionary
from innersearch.solving.setups import close_rewards


def run(
    problem: str | None,
    causal: bool,
    nodes: int,
    reward_bound: float,
    gap: float,
    out: Path,
    weights: Path | None = None,
) -> int:
    if not 1 <= nodes <= MAX_NODES:
        raise InputError(f"--nodes must lie between 1 and {MAX_NODES:,}, not {nodes:,}")
    if not 0 < gap < math.inf:
        raise InputError(f"--gap must be positive and finite, not {gap:g}")
    if not 0 <= reward_bound < math.inf:
        raise InputError(f"--reward-bound must be finite and 0 or more, not {reward_bound:g}")
    if weights:
        controller = _trained(weights, nodes, reward_bound, gap)
        if causal or problem not in (None, controller.policy.name):
            raise InputError(f"{weights} holds an unmasked model for {controller.policy.name}")
        for warning in close_rewards(gap, reward_bound):
            print(f"innersearch: {warning}", file=sys.stderr)
    elif problem:
        if (problem, causal) not in POLICIES:
            raise InputError(f"there is no causal controller for {problem}")
        dictionary = CodeDictionary(nodes)
        policy = POLICIES[problem, causal](
            nodes=nodes, dimension=dictionary.dimension, reward_bound=reward_bound, reward_gap=gap
        )
        controller = Controller(policy, dictionary)
    else:
        raise InputError("give --problem for a construction, or --weights for a trained model")
    controller.export(out)
    return 0


def _trained(path: Path, nodes: int, reward_bound: float, gap: float) -> Controller:
    from innersearch.solving import learned  # only this needs torch

    return learned.expanded(*learned.load_tied(path), nodes, reward_bound, gap)
