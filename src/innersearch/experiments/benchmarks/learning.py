"""A training step and `evaluate`, each beside the plain way to do the same work."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from torch import Tensor

from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.learning.method.curriculum import DIMENSION, Curriculum
from innersearch.learning.method.pools import PREFIXES_OF_A_TREE, TREES_IN_BATCH, Pool
from innersearch.learning.training import Optimisation, prepare, seeded, train
from innersearch.measuring.evaluation import evaluate
from innersearch.networks.distinct import Conditions
from innersearch.networks.tied import TiedConfig, TiedController
from innersearch.plumbing.randomness import stream
from innersearch.problems.catalogue import problem_named
from innersearch.problems.controller import Controller
from innersearch.results.tables import write_table
from innersearch.search.codes import scrambled_code
from innersearch.search.sampling import random_trees

NODES, TURNS = 12, 3
Work = Callable[[], object]


def training_steps(steps: int) -> tuple[Work, Work]:
    """Of a DFS model with the paper's heads. The plain one takes a forward pass for each prefix."""
    problem, rng = problem_named("dfs"), stream(0, "benchmarks", "training")
    cases = [(tree, scrambled_code(NODES, DIMENSION, rng)) for tree in random_trees(32, NODES)]
    pool = Pool(Curriculum(problem), cases, rng)
    walks = pool.walks
    with seeded(rng):
        model = TiedController(
            TiedConfig.for_token(walks.problem.parts(), problem.layers, problem.heads)
        )

    def shared(step: int) -> Tensor:
        return pool.losses(model, pool.choose(rng), Conditions(1, noise=1)).mean()

    def plain(step: int) -> Tensor:
        chosen = walks.choose(TREES_IN_BATCH * PREFIXES_OF_A_TREE, step, rng)
        predicted = model(walks.tokens[chosen.walks], walks.first + chosen.steps, noise=1)
        return walks.token_losses(predicted, chosen).mean()

    training = partial(train, model, steps=steps, how=Optimisation(rate=1e-3), label="benchmarks")
    return partial(training, shared), partial(training, plain)


def evaluations(controller: Controller, count: int) -> tuple[Work, Work]:
    trees = random_trees(count, NODES)
    return partial(evaluate, controller, trees), lambda: [controller.run(tree) for tree in trees]


def _seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def learning_speed_table(settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    prepare("cpu")
    repeats, rows = settings.benchmarks.repeats, []
    pairs = {
        "evaluate": evaluations(Controller.load(inputs.weights), repeats),
        "training_step": training_steps(repeats),
    }
    with threadpool_limits(1):
        for name, pair in pairs.items():
            turns = [[_seconds(work) / repeats for work in pair] for _ in range(TURNS)]
            ours, plain = np.min(turns, axis=0)
            rows.append(
                {"work": name, "seconds": ours, "plain_seconds": plain, "ratio": ours / plain}
            )
    write_table(outputs.table, pd.DataFrame(rows))
