"""A trained controller of the paper's class. Its tied weights expand to dense ones."""

from dataclasses import replace
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import DTypeLike
from torch import Tensor

from innersearch.controller import setups
from innersearch.controller.controller import Controller
from innersearch.controller.parts import Parts
from innersearch.controller.traces import Ablations
from innersearch.errors import InputError
from innersearch.models.model import LOADED_NODES, Setup
from innersearch.models.trained import TrainedModel
from innersearch.networks.distinct import every_step
from innersearch.networks.expansion import expand
from innersearch.networks.saving import Trained
from innersearch.networks.tied import TiedNetwork
from innersearch.tokens.format import USUAL_COHERENCE
from innersearch.tokens.problems import problem_for
from innersearch.training.trajectories import Trajectories
from innersearch.transformer.weights import Transformer
from innersearch.trees.codes import usual_code
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    from innersearch.readers.named import NamedTree

# The default Δ of a trained model. It is small so that few trees are refused, and is no promise
# that the model tells such rewards apart.
LEAST_GAP = 1e-3


class TiedController(TrainedModel, Controller):
    """A controller that still has its compact form, and so can be saved or given other bounds."""

    kind = "a trained controller of the paper's class"
    most_screened_nodes = 32

    def __init__(self, trained: Trained, dtype: DTypeLike = np.float64):
        self.trained = trained
        self.network = cast(TiedNetwork, trained.network)
        self.problem = problem_for(trained.search)
        token = self.problem.tokens(1, self.network.dimension).parts()
        if not trained.limits or token != self.network.config.token:
            raise InputError(
                f"{trained.name}: its trained_for does not name a problem with its tokens"
            )
        Controller.__init__(self, *self.expanded(), dtype)

    def expanded(
        self, *, nodes: int = LOADED_NODES, reward_bound: float = 1, reward_gap: float = LEAST_GAP
    ) -> Parts:
        """Return the dense form for these bounds.

        Its weights sharpen the scores, and scale the rewards to the [-1, 1] of the training.
        """
        tokens = self.problem.tokens(
            nodes,
            self.network.dimension,
            reward_bound=reward_bound,
            reward_gap=reward_gap,
            coherence=USUAL_COHERENCE,
        )
        units = dict.fromkeys(["reward", "proposed_reward"], tokens.reward_unit)
        weights = expand(self.network, tokens.layout, self.network.config.sharpening, units)
        weights = replace(weights, changes=self.trained.changes)
        return Parts(tokens, usual_code(nodes, tokens.dimension), weights)

    def setup_for(self, named: "NamedTree", raw_rewards: bool, name: str) -> Setup:
        nodes = len(named.edges)
        self.trained.require_solvable_size(nodes)
        setups.require_explicit_tree(self.format, self.trained.name)
        if self.format.reads_values:
            controller = Controller(*self.expanded(nodes=nodes))
            return setups.with_the_same_walk(named, controller, raw_rewards)
        # The rewards are scaled, and not the weights, so that one proof serves every tree.
        over_tree = self.format.compares_all_nodes
        tree = setups.rewarded(named, over_tree, raw_rewards)
        tree = Tree(tree.parents, tree.rewards / (tree.reward_bound or 1))
        gap = setups.bounds_of(tree, over_tree)["reward_gap"]
        return setups.setup_of(Controller(*self.expanded(nodes=nodes, reward_gap=gap)), tree)

    def _remade(self, trained: Trained) -> Self:
        return type(self)(trained, self.dtype)

    def _with(self, weights: Transformer, ablations: Ablations) -> Controller:
        """Return a plain controller, since no compact form gives these weights."""
        return Controller(*self._parts, self.dtype)._with(weights, ablations)

    def _predictions(self, walks: Trajectories) -> Tensor:
        return every_step(self.network, walks.tokens, walks.first)
