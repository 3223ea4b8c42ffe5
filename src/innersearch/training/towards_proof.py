"""Training towards a proof. The prover says when to stop or start again, and nothing else."""

from dataclasses import replace

import numpy as np

from innersearch.errors import InputError
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedNetwork
from innersearch.proving.argument import Argument, Setting
from innersearch.proving.cases import SEARCHES
from innersearch.proving.coordinate import one_coordinate
from innersearch.proving.hints import suggest
from innersearch.proving.intervals import OutOfReachError
from innersearch.tokens.problems import Problem
from innersearch.training.trainer import ProofStatus

SETTING = Setting(nodes=2046, reward_bound=1, coherence=1 / 8, dtype=np.dtype(np.float64))
GAP = 0.1


def provable(problem: Problem) -> Problem:
    """Its model has no pooled units, one head in the first layer, and nearly hard attention."""
    if problem.name not in SEARCHES:
        raise InputError('only the teachers "greedy" and "dfs" can be proved')
    return replace(
        problem, first_heads=1, pooled=0, sharpening=256, steps=40_000, polish_steps=1000
    )


def check_proof(problem: Problem, model: TiedNetwork) -> ProofStatus:
    layout = problem.tokens(SETTING.nodes, model.dimension).layout
    try:
        network = one_coordinate(expand(model, layout, model.config.sharpening), model.dimension)
        argument = Argument(network, SEARCHES[problem.name], SETTING, suggest)
        # Reading other nodes blurs the bounds, and further training seldom undoes it.
        if argument.reads_other_nodes_early:
            return ProofStatus.HOPELESS
        holds = all(finding.holds for finding in argument.findings(GAP))
    except OutOfReachError:
        holds = False
    return ProofStatus.PROVED if holds else ProofStatus.NOT_YET
