"""`innersearch export`."""

import math
import sys
from pathlib import Path

from innersearch.constructions.catalogue import tree_policy
from innersearch.controller.close_rewards import close_rewards
from innersearch.controller.controller import Controller
from innersearch.errors import InputError
from innersearch.trees.codes import MAX_NODES, CodeDictionary


def run(
    problem: str | None,
    causal: bool,
    nodes: int,
    reward_bound: float,
    gap: float,
    out: Path,
    weights: Path | None = None,
) -> int:
    """Write the dense weights of a construction, or of a trained controller, for these bounds."""
    if not 1 <= nodes <= MAX_NODES:
        raise InputError(f"--nodes must lie between 1 and {MAX_NODES:,}, not {nodes:,}")
    if not 0 < gap < math.inf:
        raise InputError(f"--gap must be positive and finite, not {gap:g}")
    if not 0 <= reward_bound < math.inf:
        raise InputError(f"--reward-bound must be finite and 0 or more, not {reward_bound:g}")
    if weights:
        from innersearch.controller.tied import TiedController  # a construction needs no torch

        parts = TiedController.open(weights).expanded(
            nodes=nodes, reward_bound=reward_bound, reward_gap=gap
        )
        controller = Controller(*parts)
        if causal or problem not in (None, parts.format.name):
            raise InputError(f"{weights} holds an unmasked model for {parts.format.name}")
        if parts.format.reads_values and reward_bound > 1:
            note = f"Its teacher's rewards lay in [-1, 1], so it divides them by {reward_bound:g}."
            print(f"innersearch: {note}", file=sys.stderr)
        for warning in close_rewards(controller, gap):
            print(f"innersearch: Warning: {warning}", file=sys.stderr)
    elif problem:
        dictionary = CodeDictionary(nodes)
        policy = tree_policy(problem, causal=causal)(
            nodes=nodes, dimension=dictionary.dimension, reward_bound=reward_bound, reward_gap=gap
        )
        controller = Controller(policy, dictionary)
    else:
        raise InputError("give --problem for a construction, or --weights for a trained model")
    controller.export(out)
    return 0
