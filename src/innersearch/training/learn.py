"""`learn`: from a teacher to a controller."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from innersearch.controller.controller import LOADED_NODES, walker_of
from innersearch.controller.trained import Trained
from innersearch.controller.walker import Walker
from innersearch.errors import InputError, require_booleans, require_count, shown
from innersearch.networks.network import Network
from innersearch.networks.saving import Training
from innersearch.tokens.explicit import CUSTOM
from innersearch.tokens.problems import problem_taught_by
from innersearch.training.language import (
    LanguageRounds,
    LevelledTrees,
    in_words,
    warn_of_far_endings,
)
from innersearch.training.loop import own_torch_settings
from innersearch.training.rounds import Hyperparameters, Rounds
from innersearch.training.towards_proof import ProvableRounds, RoundsOnMargins, provable
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees, TreeSource, require_source
from innersearch.trees.teachers import Teacher

MAX_LAYERS, MAX_HEADS, MAX_STEPS = 6, 16, 10**6


def learn(
    teacher: str | Teacher,
    *,
    seed: int = 0,
    trees: TreeSource | None = None,
    layers: int | None = None,
    heads: int | None = None,
    steps: int | None = None,
    causal: bool = False,
    proved: bool = False,
    watch: Callable[[int, Any], object] | None = None,
) -> Any:
    """Train a model of the paper's class, from random weights, on the teacher's next token.

    `teacher` is "greedy", "dfs", "implicit", "best-first", or a function from a `Tree` to the
    nodes of its walk. `trees(nodes, rng)` draws one tree of that size, with rewards in [-1, 1].
    `heads` is for each layer. `steps` caps all attempts together. `watch(step, controller)` gets
    a snapshot every 100 steps. If no attempt passes validation, it warns and gives the best model.
    With `causal`, it is a language model of Llama's blocks, and its trees have `levels=10`.
    With `proved`, an attempt passes only if `prove` holds for it, too.
    """
    problem = problem_taught_by(teacher)
    require_booleans(causal=causal, proved=proved)
    if causal:
        problem = in_words(problem)
        if layers is not None:
            raise InputError("a language model has two trained layers; leave out layers")
    require_count(seed, "the seed", least=0)
    require_source(trees)
    if not (watch is None or callable(watch)):
        raise InputError(f"watch must be a function, not {shown(watch)}")
    if layers is not None:
        require_count(layers, "layers", most=MAX_LAYERS)
        problem = replace(problem, layers=int(layers), first_heads=None)
    if heads is not None:
        require_count(heads, "heads", most=MAX_HEADS)
        problem = replace(problem, heads=int(heads), first_heads=1 if causal else None)
    if proved and causal and problem.name != "dfs":
        raise InputError('a language model can be proved only for the teacher "dfs"')
    if proved and not causal:
        problem = provable(problem)
        if problem.layers != problem_taught_by(teacher).layers:
            raise InputError("a proved model has the paper's number of layers; leave out layers")
    steps = problem.steps if steps is None else steps
    require_count(steps, "steps", most=MAX_STEPS)

    def controller(model: Network, training: Training | None = None) -> Walker:
        return walker_of(Trained(model, trainer.limits, problem, LOADED_NODES, training))

    def show(step: int, model: Network) -> None:
        if watch:
            watch(step, controller(deepcopy(model)))

    kind_of_trees = LevelledTrees if causal else TrainingTrees
    if problem.name == CUSTOM:
        problem = problem.with_examples(kind_of_trees(problem, trees).examples())
    kind_of_rounds = ProvableRounds if proved else Rounds
    if causal:
        warn_of_far_endings(LevelledTrees(problem, trees))
        kind_of_rounds = RoundsOnMargins if proved else LanguageRounds
    rounds = kind_of_rounds(kind_of_trees(problem, trees), int(seed), Hyperparameters())
    trainer = Trainer(rounds, int(steps), show)
    with own_torch_settings():
        model, training = trainer.run()
    if not training.converged:
        unproved = ", and is not proved" if proved else ""
        warnings.warn(
            f"training did not converge in {training.steps:,} steps: the best model is exact on "
            f"{training.validation:.0%} of the validation trees{unproved}. More steps or a larger "
            "model may help, or this search may be out of the class's reach.",
            stacklevel=2,
        )
    return controller(model, training)
