"""Times training steps and `evaluate`, each beside the plain way to do the same work.

A training step is also compared with the time that its arithmetic alone would take.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from innersearch.controller.controller import Controller
from innersearch.evaluation.evaluate import evaluate
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.experiments.train.scoring import trajectories
from innersearch.experiments.train.settings import Train
from innersearch.networks.bilinear import BilinearConfig, BilinearNetwork
from innersearch.networks.distinct import Conditions
from innersearch.networks.prefixes import NumberedTokens
from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tokens.problems import problem_named
from innersearch.training.loop import Optimisation, prepare, seeded, train
from innersearch.training.pools import PREFIXES_OF_A_TREE, TREES_IN_BATCH, Pool
from innersearch.training.trees import DIMENSION, TrainingTrees
from innersearch.trees.codes import scrambled_code
from innersearch.trees.dictionaries import draw_dictionary
from innersearch.trees.sampling import random_trees
from innersearch.trees.tree import complete_tree

NODES = 12
TURNS = 3  # each work is timed so often, and the best time counts
LARGE = 768  # the side of the matrices on which the machine's best rate is measured
Work = Callable[[], object]


def training_steps(steps: int) -> tuple[Work, Work]:
    """Return two trainings of a DFS model with the paper's heads: ours, and a plain one.

    The plain one takes a forward pass for each prefix.
    """
    problem = problem_named("dfs")
    rng = stream(0, "benchmarks", "training")
    cases = [(tree, scrambled_code(NODES, DIMENSION, rng)) for tree in random_trees(32, NODES)]
    pool = Pool(TrainingTrees(problem), cases, rng)
    walks = pool.walks
    with seeded(rng):
        model = TiedNetwork(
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


def figure1_steps(steps: int) -> tuple[Work, Work]:
    """Return two trainings of Figure 1's model at the default settings: ours, and a plain one.

    The plain one computes every token of each prefix.
    """
    settings = Train()
    rng = stream(0, "benchmarks", "figure1")
    trees = [complete_tree(settings.branching, settings.levels, rng) for _ in range(32)]
    dictionary = draw_dictionary(settings.nodes, settings.dimension, settings.epsilon, rng)
    walks = trajectories("dfs", trees, dictionary)
    numbered = NumberedTokens(walks.tokens)
    _, length, width = walks.targets.shape
    with seeded(rng):
        config = BilinearConfig(width, settings.layers, settings.heads, settings.ffn_width)
        model = BilinearNetwork(config)

    def loss_at(step: int, is_plain: bool) -> Tensor:
        tree = torch.tensor(rng.integers(len(trees), size=settings.batch_size))
        place = torch.tensor(rng.integers(length, size=settings.batch_size))
        if is_plain:
            predicted = model(walks.tokens[tree], walks.first + place)
        else:
            predicted = model.after(numbered.prefixes(tree, walks.first + place))
        return walks.squared_error(predicted, walks.targets[tree, place]).mean()

    training = partial(train, model, steps=steps, how=Optimisation(rate=1e-3), label="benchmarks")
    shared = partial(loss_at, is_plain=False)
    plain = partial(loss_at, is_plain=True)
    return partial(training, shared), partial(training, plain)


def arithmetic_seconds(work: Work) -> float:
    """Return the time that the work's matrix products would take at this machine's best rate."""
    with FlopCounterMode(display=False) as counter:
        work()
    square = torch.ones(LARGE, LARGE)
    rate = 2 * LARGE**3 / min(_seconds(lambda: square @ square) for _ in range(10))
    return counter.get_total_flops() / rate


def evaluations(controller: Controller, count: int) -> tuple[Work, Work]:
    """Return two ways to test a controller on trees: `evaluate`, and one run for each tree."""
    trees = random_trees(count, NODES)
    return partial(evaluate, controller, trees), lambda: [controller.run(tree) for tree in trees]


def _seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def learning_speed_table(settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    """Write the seconds that each kind of work takes, in our way and in the plain way."""
    prepare("cpu")
    repeats = settings.benchmarks.repeats
    rows = []
    pairs = {
        "evaluate": evaluations(Controller.load(inputs.weights), repeats),
        "figure1_step": figure1_steps(repeats),
        "training_step": training_steps(repeats),
    }
    with threadpool_limits(1):
        for name, pair in pairs.items():
            turns = [[_seconds(work) / repeats for work in pair] for _ in range(TURNS)]
            ours, plain = np.min(turns, axis=0)
            row = {"work": name, "seconds": ours, "plain_seconds": plain, "ratio": ours / plain}
            if name.endswith("_step"):
                row["arithmetic_seconds"] = arithmetic_seconds(pair[0]) / repeats
            rows.append(row)
    write_table(outputs.table, pd.DataFrame(rows))
