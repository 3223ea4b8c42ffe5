"""`learn` and `learn_from_reward`: from a teacher, or from a reward, to a trained model."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from innersearch.controller.tied import TiedController
from innersearch.errors import InputError, require_booleans, require_count, shown
from innersearch.language.from_reward.rounds import UNTAUGHT_TREES, RewardRounds
from innersearch.language.from_reward.worths import Worth, usual_worth
from innersearch.language.margins import RoundsOnMargins
from innersearch.language.model import LanguageModel
from innersearch.language.rounds import (
    USUAL_CONFIG,
    LanguageRounds,
    require_learnable,
)
from innersearch.language.trees import PromptTrees
from innersearch.models.trained import TrainedModel
from innersearch.networks.network import Network
from innersearch.networks.saving import Trained, validation_in_words
from innersearch.tokens.problems import problem_for
from innersearch.training.loop import own_torch_settings
from innersearch.training.rounds import Hyperparameters, Rounds
from innersearch.training.tied_rounds import TiedRounds
from innersearch.training.towards_proof import ProvableRounds, provable
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees, TreeSource, require_source
from innersearch.trees.specs import SearchSpec, search_of
from innersearch.trees.teachers import Teacher

MAX_LAYERS = 6
MAX_HEADS = 16
MAX_STEPS = 10**6

Watch = Callable[[int, Any], object]
Kind = TypeVar("Kind", bound=TrainedModel)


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
    watch: Watch | None = None,
) -> Any:
    """Train a model of the paper's class, from random weights, on the teacher's next token.

    `teacher` is "greedy", "dfs", "implicit", "best-first", a `Search`, which needs `causal`, or a
    function from a `Tree` to the nodes of its walk. `trees(nodes, rng)` draws one tree of that
    size, with rewards in [-1, 1]. `heads` is for each layer. `steps` caps all attempts together.
    `watch(step, controller)` gets a snapshot every 100 steps.

    With `causal`, it is a language model of Llama's blocks, and its trees have `levels=10`. With
    `proved`, an attempt passes only if `prove` holds for it, too. If no attempt passes, it warns
    and gives the best model.
    """
    search = search_of(teacher)
    require_booleans(causal=causal, proved=proved)
    require_count(seed, "the seed", least=0)
    require_source(trees)
    if layers is not None:
        require_count(layers, "layers", most=MAX_LAYERS)
    if heads is not None:
        require_count(heads, "heads", most=MAX_HEADS)
    if not causal:
        rounds = _tied_rounds(search, int(seed), trees, layers, heads, proved)
        return _trained(TiedController, search, rounds, steps, watch, proved)
    if layers is not None:
        raise InputError("a language model has two trained layers; leave out layers")
    rounds = _language_rounds(search, int(seed), trees, heads, proved)
    return _trained(LanguageModel, search, rounds, steps, watch, proved)


def learn_from_reward(
    worth: Worth | None = None,
    *,
    judged_by: str | Teacher = "dfs",
    seed: int = 0,
    steps: int | None = None,
    watch: Watch | None = None,
) -> LanguageModel:
    """Train a language model that sees no teacher. It walks, and earns a reward for each new node.

    `worth(tree)` gives a dictionary from each node to the positive number that its first visit
    earns. By default that is its parent's, divided by 1.5 for each sibling of higher reward.
    `judged_by` is the search that `evaluate` and `prove` hold the model to afterwards, and plays no
    part in the training. `steps` and `watch` are as in `learn`.
    """
    if not (worth is None or callable(worth)):
        raise InputError(
            f"worth must be a function from a Tree to a dictionary, not {shown(worth)}"
        )
    search = search_of(judged_by)
    require_learnable(search)
    require_count(seed, "the seed", least=0)
    rounds = RewardRounds(UNTAUGHT_TREES, int(seed), Hyperparameters(), worth=worth or usual_worth)
    return _trained(LanguageModel, search, rounds, steps, watch, proved=False)


def _tied_rounds(
    search: SearchSpec,
    seed: int,
    trees: TreeSource | None,
    layers: int | None,
    heads: int | None,
    proved: bool,
) -> Rounds:
    """Return the training of a model of the paper's class, with the sizes that the user chose."""
    if search.needs_digits:
        raise InputError("a Search is learnt by a language model; pass causal=True")
    problem = problem_for(search)
    if proved and layers not in (None, problem.layers):
        raise InputError("a proved model has the paper's number of layers; leave out layers")
    if layers is not None:
        problem = replace(problem, layers=int(layers), first_heads=None)
    if heads is not None:
        problem = replace(problem, heads=int(heads), first_heads=None)
    if proved:
        return ProvableRounds(TrainingTrees(provable(problem), trees), seed, Hyperparameters())
    return TiedRounds(TrainingTrees(problem, trees), seed, Hyperparameters())


def _language_rounds(
    search: SearchSpec, seed: int, trees: TreeSource | None, heads: int | None, proved: bool
) -> Rounds:
    """Return the training of a language model."""
    require_learnable(search)
    if proved and not search.rule:
        raise InputError(
            "a proof is derived from a description of the search, and a function has none; "
            "give the teacher as a Search, such as Search(order=[9, 8, 7], goals=[9])"
        )
    source = PromptTrees(search, trees)
    kind = RoundsOnMargins if proved else LanguageRounds
    return kind(source, seed, Hyperparameters(), heads=int(heads or USUAL_CONFIG.heads))


def _trained(
    kind: type[Kind],
    search: SearchSpec,
    rounds: Rounds,
    steps: int | None,
    watch: Watch | None,
    proved: bool,
) -> Kind:
    """Run the trainer, and make a model of that kind from its best network."""
    steps = rounds.schedule.usual_steps if steps is None else steps
    require_count(steps, "steps", most=MAX_STEPS)
    if not (watch is None or callable(watch)):
        raise InputError(f"watch must be a function, not {shown(watch)}")
    if search.is_users_function:
        search = search.with_examples(rounds.trees.examples())
    limits = rounds.limits._replace(problem=search.name) if rounds.from_reward else rounds.limits

    def show(step: int, network: Network) -> None:
        if watch:
            watch(step, kind(Trained(deepcopy(network), search, limits)))

    with own_torch_settings():
        network, training = Trainer(rounds, int(steps), show).run()
    if not training.converged:
        validation = validation_in_words(training.validation, training.from_reward)
        unproved = ", and is not proved" if proved else ""
        warnings.warn(
            f"training did not converge in {training.steps:,} steps: the best model is "
            f"{validation}{unproved}. More steps or a larger "
            "model may help, or this search may be out of the class's reach.",
            stacklevel=3,
        )
    return kind(Trained(network, search, limits, training))
