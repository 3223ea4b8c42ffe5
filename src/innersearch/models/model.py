"""`Model`: the one interface of everything that searches with weights of ours."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from innersearch.errors import (
    InputError,
    is_boolean,
    require,
    require_booleans,
    require_count,
    shown,
)
from innersearch.models import verdicts
from innersearch.models.rollout import Decode, Rollout, WatchedDecoder, rollout
from innersearch.models.searcher import Searcher, TreeLimits
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.format import TokenFormat
from innersearch.transformer.trace import Overwrite
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.mistakes import Verdict
from innersearch.trees.search import Search
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from innersearch.networks.saving import Training
    from innersearch.proving.proof import Proof, Reach
    from innersearch.readers.named import NamedTree

LOADED_NODES = 2046  # a trained model's usual limit: so many have a coherence of 1/8 at d = 64
CLEAR_LEAD = 0.05  # far above the rounding of float32
WITHIN_THE_PROOF = "The tree lies within the statement that is proved for these weights."


class AsText(NamedTuple):
    """How a language model sees a user's tree, and the search that it is held to."""

    words: list[str]  # for the nodes, in the order of the edges
    places: dict[str, str]  # where each head lies in the compiled Llama
    search: Search | None


class Setup(NamedTuple):
    """A user's tree with rewards that suit a model, and the model that will search it."""

    model: "Model"
    tree: Tree
    description: str  # of the model
    notes: list[str]  # on how far the model can be trusted with this tree
    over_tree: bool = False  # whether any two nodes compete, and not only siblings
    is_ranked: bool = True  # whether ranks replace the rewards, unless raw ones were asked for
    text: AsText | None = None


class Tracer(Protocol):
    """A decoder that keeps its whole forward pass, so that any part can be read or changed."""

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Append tokens, and predict the next one."""

    def append(self, tokens: np.ndarray) -> None:
        """Append tokens without a forward pass."""

    def trace(self) -> Any:
        """Return the forward pass over all the tokens so far."""


class Model(Searcher):
    """A construction, a trained controller, a language model, or a model outside the paper's class.

    Each kind knows how it runs, and how it is saved, explained and proved. A tool that makes no
    sense for a kind raises an `AttributeError`.
    """

    format: TokenFormat
    dictionary: Dictionary
    dtype: np.dtype

    is_black_box = False
    kind = "a model"  # for messages

    @property
    def changes(self) -> str:
        """What was done to the weights since they were built or trained."""
        return ""

    @property
    def training(self) -> "Training | None":
        """How `learn` or `discovery` came by these weights, if that is on record."""
        return None

    @property
    def needs_projector(self) -> bool:
        """Whether each output must be rounded to a legal token, as a trained model's must."""
        return True

    @property
    def revising_heads(self) -> list[str]:
        """The heads that do their work on earlier tokens, such as edges, and not on the last."""
        return []

    @property
    def silenced_heads(self) -> dict[str, list[str]]:
        """The ablated heads, each with its silent kinds of query. An empty list means all."""
        return {}

    # Running

    @abstractmethod
    def decoder(self) -> WatchedDecoder:
        """Return a function that is given a growing sequence, and predicts each next token."""

    @abstractmethod
    def setup_for(self, named: "NamedTree", raw_rewards: bool, name: str) -> Setup:
        """Prepare a user's tree for this model, which a message calls by that name."""

    def run(
        self,
        instance: Any,
        *,
        project: bool = False,
        until: Callable[[Any], bool] | None = None,
        step_limit: int | None = None,
        overwrite: Overwrite | None = None,
    ) -> Rollout:
        """Feed the model its own outputs until the search ends, or `until` accepts a step.

        With `project`, and always for a trained model, each output is first rounded to the nearest
        legal token. `overwrite` applies at every step, and is slow.
        """
        require_booleans(project=project)
        require(step_limit, Integral | None, "step_limit", "an integer")
        if step_limit is not None:
            require_count(step_limit, "step_limit", least=0)
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        if until is not None and not callable(until):
            raise InputError(f"until must be a function of a step, not {shown(until)}")
        decode: Decode = self._tracer(overwrite) if overwrite else self.decoder()
        run = rollout(
            self.format,
            self.dictionary,
            decode,
            instance,
            project=project or self.needs_projector,
            until=None if until is None else partial(_ends_at, until),
            step_limit=None if step_limit is None else int(step_limit),
        )
        self._warn_about(instance)
        return run

    def _warn_about(self, instance: Any) -> None:
        """Warn if the model accepts an instance, but may well go wrong on it."""

    # Looking inside

    def inspect(self, instance: Any, step: int, overwrite: Overwrite | None = None) -> Any:
        """Return the forward pass whose last token is this step of the model's own walk."""
        require(step, Integral, "the step", "an integer")
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        tracer = self._tracer(overwrite)
        decoder = self.decoder()
        read: list[np.ndarray] = []

        def recording(tokens: np.ndarray) -> np.ndarray:
            read.append(tokens)
            return decoder(tokens)

        # A model that writes the root itself starts one token before step 0.
        passes = int(step) + 1 + self.format.writes_the_root
        rollout(
            self.format,
            self.dictionary,
            recording,
            instance,
            project=self.needs_projector,
            step_limit=int(step) + 1,
        )
        if not 1 <= passes <= len(read):
            raise InputError(
                f"the walk makes no prediction from step {step}; its last is from the step before "
                "it ends, and the root is step 0"
            )
        for tokens in read:
            tracer.append(tokens)
        return tracer.trace()

    def _tracer(self, overwrite: Overwrite | None) -> Tracer:
        """Return a decoder that keeps its forward pass, with these values replaced in it."""
        raise InputError(f"{self.kind} has no registers to inspect or to overwrite")

    def explain(self, trees: list[Tree] | None = None) -> "pd.DataFrame":
        """Measure what each head reads, for each kind of query, along the teacher's walks.

        `present` is the share of those queries that have such sources, and `attention` is what the
        sources then get. `broken` is the share of all steps that fail without the head on them.
        """
        raise self._lacks("explain")

    def without(self, head: str, on: str | None = None) -> "Model":
        """Return a model in which that head writes nothing, or nothing `on` one kind of query."""
        raise self._lacks("without")

    def perturbed(self, noise: float = 0, bits: int | None = None, seed: int = 0) -> "Model":
        """Return a model with each weight times 1 + `noise` × N(0, 1), and rounded to `bits`."""
        raise self._lacks("perturbed")

    @abstractmethod
    def module(self) -> "nn.Module":
        """Return a copy of the model in torch, to hook or to fine-tune."""

    # Storing

    @abstractmethod
    def save(self, path: str | Path) -> None:
        """Write a trained model in its compact form, which serves any bounds."""

    def export(self, path: str | Path) -> None:
        """Write the dense weights of a model of the paper's class."""
        raise self._lacks("export")

    def _lacks(self, tool: str) -> AttributeError:
        return AttributeError(f"{self.kind} has no {tool}")

    # Proving

    @abstractmethod
    def proof(self, nodes: int | None, gap: float) -> "Proof":
        """Try to prove that the model walks every tree as its teacher does. See `prove`."""

    def reach(self, nodes: int | None, gap: float) -> "Reach | None":
        """Return how far a proof that holds can be stretched, or None if it cannot."""
        return None

    # Being judged

    def default_teacher(self) -> None:
        return None

    def verdicts(self, trees: list[Tree], teacher: SearchSpec | None, check: bool) -> list[Verdict]:
        tokens = self.format if check else self.format.unchecked()
        if teacher is None or (teacher.name == tokens.name and not teacher.is_users_function):
            return verdicts.by_its_own_teacher(self, tokens, trees)
        return verdicts.by_another_teacher(self, tokens, trees, teacher)

    def require_fit(self, tree: Tree, check: bool) -> None:
        if (largest := tree.nodes.max()) > self.dictionary.nodes:
            raise InputError(f"node {largest} is past the dictionary's {self.dictionary.nodes}")
        if check and isinstance(self.format, TreeFormat) and self.format.checks_instances:
            try:
                self.format.check_tree(tree)
            except InputError as error:
                raise InputError(f"{error}; check=False admits it") from None

    def tree_limits(self) -> TreeLimits:
        tokens = self.format
        return TreeLimits(
            names=tokens.nodes,
            children=getattr(tokens, "branching", None),
            reward_bound=min(tokens.reward_bound, 1),
            reward_gap=tokens.reward_gap,
            compares_all_nodes=tokens.compares_all_nodes,
        )

    @property
    def clear_lead(self) -> float:
        # Problem III's rewards and thoughts are not rounded, so there only a walk can tell.
        return CLEAR_LEAD if isinstance(self.format, TreeFormat) else np.inf


def _ends_at(until: Callable[[Any], bool], step: Any) -> bool:
    """Ask a user's `until` about a step, and refuse an answer that is no boolean."""
    answer = until(step)
    if answer is not None and not is_boolean(answer):  # `step.visit and …` gives None
        raise InputError(f"until must return True or False, not {shown(answer)}")
    return bool(answer)
