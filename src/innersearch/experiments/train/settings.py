import math
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from innersearch.errors import InputError
from innersearch.experiments.section import Cost, Count, Grid, Positive, Real, UnderHalf, Whole
from innersearch.experiments.trees.settings import CompleteTrees


def _device(name: str) -> str:
    if not re.fullmatch(r"cpu|(cuda|mps|xpu)(:\d+)?", name):
        raise ValueError("should be cpu, cuda, cuda:N, mps or xpu")
    return name


class Train(CompleteTrees):
    """Figure 1, right: a controller trained from random weights."""

    problem: Literal["dfs", "greedy"] = "dfs"
    """The search that the model learns: the paper's Problem II, or its Problem I."""
    gap: Annotated[Positive, Field(ge=1e-6, le=1e6)] = 1.0
    """Δ: siblings' rewards are a permutation of 0, Δ, 2Δ, …"""
    branching: Annotated[Whole, Field(ge=2, le=1000)] = 3
    """Children of each inner node."""
    levels: Annotated[Whole, Field(ge=2, le=1000)] = 4
    """Levels of the tree, the root's included."""
    sizes: Grid[Count] = [16, 32, 64, 128, 256, 512, 1024]
    """N: the numbers of training trees; one model for each."""
    dimension: Annotated[Count, Field(ge=2, le=256)] = 16
    """d: coordinates of an embedding."""
    epsilon: UnderHalf = 0.375
    """ε: the most that two embeddings may overlap."""
    test_trees: Annotated[Whole, Field(ge=2, le=4096)] = 64
    """Held-out trees, each scored on every step."""
    passes: Count = 1
    """Passes over all prefixes of the training trees."""
    batch_size: Annotated[Count, Field(le=1024)] = 32
    """Prefixes in a batch."""
    learning_rate: Annotated[Positive, Field(le=1)] = 0.005
    """The peak rate of both Muon and AdamW."""
    optimiser: Literal["muon", "adamw"] = "muon"
    """What trains the hidden matrices. AdamW always trains the other weights."""
    weight_decay: Annotated[Real, Field(ge=0, le=1)] = 0.0
    """Decoupled weight decay on the hidden matrices."""
    layers: Annotated[Count, Field(le=12)] = 2
    """Attention layers."""
    heads: Annotated[Count, Field(le=16)] = 2
    """Heads in a layer."""
    ffn_width: Annotated[Count, Field(le=4096)] = 128
    """Hidden units of an FFN."""
    device: Annotated[str, AfterValidator(_device)] = "cpu"
    """Where every model is trained: cpu, cuda, cuda:N, mps or xpu."""

    from_the_paper = ("problem", "branching", "levels")

    @property
    def steps_per_tree(self) -> int:
        """The number of steps in a walk, each of which is one prefix to train on."""
        return 2 * self.nodes - 2 if self.problem == "dfs" else self.levels - 1

    @property
    def token_width(self) -> int:
        """p: the number of coordinates in a token."""
        return 4 * self.dimension + (6 if self.problem == "dfs" else 2)

    def size_for_shifts(self) -> int:
        """Return the N of the model that the generalisation stage tests, which must run DFS."""
        if self.problem != "dfs":
            raise InputError(
                f"train.problem is {self.problem}, but the generalisation stage compares Figure "
                "1's model with other models of DFS. Set it to dfs, or ask for a target without "
                "that stage."
            )
        return max(self.sizes)

    def costs(self, n_train: int) -> dict[str, Cost]:
        prefixes = n_train * self.steps_per_tree
        batch = min(self.batch_size, prefixes)
        # The last layer has one query, and the others meet each distinct token once.
        layers = 0.7 * (self.layers - 0.9)
        step = self.cost_of_a_step(batch, layers)
        scored = (self.test_trees + 16) * self.steps_per_tree
        scoring = scored / 64 * self.cost_of_a_step(64, layers).seconds / 5
        seconds = self.passes * math.ceil(prefixes / self.batch_size) * step.seconds + scoring
        memory = step.bytes + self.bytes_of_walks(n_train + self.test_trees)
        return {
            "test_trees": self.cost_of_drawing(self.test_trees, "train.test_trees"),
            "training_trees": self.cost_of_drawing(n_train, "train.sizes"),
            "train_model": Cost(
                seconds, memory, "train.passes, sizes, levels, batch_size, layers or ffn_width"
            ),
        }

    def cost_of_a_step(self, sequences: int, layers: float) -> Cost:
        """Estimate one optimiser step, in which `sequences` whole walks pass `layers` layers."""
        tokens = self.nodes + self.steps_per_tree
        width = self.token_width
        weights = 2 * width * (self.heads * width + self.ffn_width)  # of one layer
        products = sequences * tokens * layers * (weights + 2 * self.heads * tokens * width)
        numbers = self.ffn_width + 2 * self.heads * (tokens + width) + 6 * width  # for each token
        activations = sequences * tokens * numbers
        optimiser = 4e-3 + self.layers * (1.5e-3 + 3e-10 * weights * width)
        seconds = optimiser + 1e-10 * products + 8e-9 * activations * layers
        return Cost(seconds, 4e8 + 4 * activations * (layers + 2) + 24 * weights * self.layers, "")

    def bytes_of_walks(self, trees: int) -> float:
        """Estimate the memory that the tokens of so many trees' walks take."""
        tokens = self.nodes + self.steps_per_tree
        return trees * (1000 * self.nodes + 17 * tokens * self.token_width)

    @model_validator(mode="after")
    def _can_hold_out(self) -> Self:
        families = (self.nodes - 1) // self.branching
        # Each family's rewards can be ordered in branching! ways.
        log_assignments = families * math.lgamma(self.branching + 1)
        if log_assignments < math.log(2 * self.test_trees) - 1e-9:
            raise ValueError(
                f"test_trees = {self.test_trees} is more than half of the reward assignments "
                "that such a tree has; lower it, or raise levels"
            )
        return self
