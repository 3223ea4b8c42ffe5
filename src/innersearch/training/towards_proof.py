"""Training towards a proof. The prover says when to stop or start again, and nothing else."""

from dataclasses import replace

from innersearch.errors import InputError
from innersearch.networks.expansion import expand
from innersearch.networks.tied import TiedNetwork
from innersearch.proving.argument import earlier_readings, findings, first_tokens
from innersearch.proving.attention import Trees
from innersearch.proving.cases import SEARCHES
from innersearch.proving.coordinate import OutOfReachError, one_coordinate
from innersearch.tokens.problems import Problem
from innersearch.training.trainer import ProofStatus

STATEMENT = Trees(nodes=2046, reward_bound=1, gap=0.1, coherence=1 / 8)


def provable(problem: Problem) -> Problem:
    """Its model has no pooled units, one head in the first layer, and nearly hard attention."""
    if problem.name not in SEARCHES:
        raise InputError('only the teachers "greedy" and "dfs" can be proved')
    return replace(
        problem, first_heads=1, pooled=0, sharpening=256, steps=40_000, polish_steps=1000
    )


def check_proof(problem: Problem, model: TiedNetwork) -> ProofStatus:
    tokens, search = problem.tokens(STATEMENT.nodes, model.dimension), SEARCHES[problem.name]
    try:
        weights = expand(model, tokens.layout, model.config.sharpening)
        network = one_coordinate(weights, model.dimension)
        first = first_tokens(network, search, STATEMENT)
        for heads in earlier_readings(network.layers[0], first, search, STATEMENT).values():
            # Reading other nodes blurs the bounds, and further training seldom undoes it.
            if any(source.relation != "own" for head in heads.values() for source in head.near):
                return ProofStatus.HOPELESS
        holds = all(finding.holds for finding in findings(network, search, STATEMENT))
    except OutOfReachError:
        holds = False
    return ProofStatus.PROVED if holds else ProofStatus.NOT_YET
