"""A token format with a dictionary and weights: something that can be run, audited and stored."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import DTypeLike

from innersearch.constructions.catalogue import UNMASKED
from innersearch.constructions.policy import Policy
from innersearch.controller.close_rewards import close_rewards
from innersearch.controller.context import QUERY_GROUPS
from innersearch.controller.diagnosis import findings
from innersearch.controller.opening import open_weights
from innersearch.controller.rollout import Decode, WatchedDecoder, rollout
from innersearch.controller.traces import Ablations, LabelledTrace, Tracer
from innersearch.controller.walker import Parts, Walker, perturbation
from innersearch.errors import InputError, require, shown
from innersearch.plumbing.files import as_path
from innersearch.plumbing.tensor_files import refuse_to_replace_weights, write_tensors
from innersearch.tokens.explicit import CustomFormat, TreeFormat
from innersearch.tokens.format import FLOAT32_REWARD_RANGE, TokenFormat
from innersearch.tokens.problems import problem_taught_by
from innersearch.transformer import storage
from innersearch.transformer.budget import Budget, measure_budget
from innersearch.transformer.engine import Engine
from innersearch.transformer.trace import Overwrite
from innersearch.transformer.weights import Transformer, joined
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.sampling import random_trees
from innersearch.trees.teachers import Teacher, example_walks
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from innersearch.controller.trained import Trained
    from innersearch.networks.saving import Training

LOADED_NODES = 2046  # as many as have a coherence of 1/8 at d = 64


class Controller(Walker):
    _ablations: Ablations = ()  # for one kind of token each, which no weights can express

    def __init__(
        self,
        policy: TokenFormat,
        dictionary: Dictionary | None = None,
        weights: Transformer | None = None,
        dtype: DTypeLike = np.float64,
    ):
        """By default the dictionary is an algebraic code, and the weights are the policy's."""
        require(policy, TokenFormat, "the policy", "an instance such as Dfs(nodes=…, …)")
        require(dictionary, Dictionary | None, "the dictionary", "another controller's, or None")
        require(weights, Transformer | None, "the weights", "another controller's, or None")
        policy.require_bounds()
        self.format, self.dtype = policy, _float_type(dtype)
        if self.dtype == np.float32 and not policy.suits_float32:
            raise InputError(
                f"float32 needs R / Δ ≤ {FLOAT32_REWARD_RANGE:g} and Δ between 1e-12 and 1e12; "
                "use float64, or sibling ranks as rewards"
            )
        self.dictionary = dictionary or CodeDictionary(policy.nodes, policy.dimension)
        policy.check_dictionary(self.dictionary, policy.nodes)
        if weights is None:
            if not isinstance(policy, Policy):
                raise InputError(f"{policy.name} search has no construction, so it needs weights")
            weights = policy.weights()
        self.weights = weights
        if not self.weights.layout.starts_with(policy.layout):
            raise InputError(f"the weights' registers are not those of {type(policy).__name__}")

    def __repr__(self) -> str:
        tokens, weights = self.format, self.weights
        search = f"{'causal ' if weights.causal else ''}{tokens.name} search"
        layers = " | ".join(
            ", ".join(name if head.value.nnz else f"{name} (off)" for name, head in layer.items())
            for layer in weights.layers
        )
        origin = "trained" if self.needs_projector else "constructed"
        changes = f" and changed ({self.changes})" if self.changes else ""
        known = f"up to {tokens.nodes:,} nodes, d = {tokens.dimension}, R = {tokens.reward_bound:g}"
        if not self.needs_projector:
            known += f", Δ = {tokens.reward_gap:g}"
        elif self.training:
            known += f"; exact on {self.training.validation:.0%} of its validation trees"
        return f"<Controller for {search}, {origin}{changes}: heads {layers}; {known}>"

    @property
    def changes(self) -> str:
        """What was done to it since it was built or trained."""
        ablations = (f"without {head} on {kind}" for head, kind in self._ablations)
        return joined(self.weights.changes, *ablations)

    @property
    def _parts(self) -> Parts:
        return Parts(self.format, self.dictionary, self.weights)

    @cached_property
    def policy(self) -> Any:
        """The format. Where its tokens have a construction, that one, to compare a model with."""
        kind = UNMASKED.get(self.format.name)
        if kind and not isinstance(self.format, Policy) and issubclass(kind, type(self.format)):
            return kind(**self.format.arguments())
        return self.format

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.weights, self.dtype)

    @property
    def training(self) -> "Training | None":
        """How `learn` or `discovery` came by these weights, if that is on record."""
        return self._trained.training if self._trained else None

    @property
    def needs_projector(self) -> bool:
        return self.weights.needs_projector

    @property
    def revising_heads(self) -> list[str]:
        return self.weights.revising_heads

    def decoder(self) -> WatchedDecoder:
        return Tracer(self._parts, self._ablations) if self._ablations else self.engine.decoder()

    def _warn_about(self, instance: Any) -> None:
        tokens = self.format
        if self.needs_projector and isinstance(tokens, TreeFormat) and isinstance(instance, Tree):
            for warning in close_rewards(self, tokens.gap_of(instance)):
                warnings.warn(warning, stacklevel=3)

    def _overwriting(self, overwrite: Overwrite) -> Decode:
        return Tracer(self._parts, self._ablations, overwrite)

    def inspect(
        self, instance: Any, step: int, overwrite: Overwrite | None = None
    ) -> LabelledTrace:
        """The forward pass whose last token is this step of the model's own walk."""
        require(step, Integral, "the step", "an integer")
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        decoder, read = self.decoder(), []

        def recording(tokens: np.ndarray) -> np.ndarray:
            read.append(tokens)
            return decoder(tokens)

        rollout(
            self.format,
            self.dictionary,
            recording,
            instance,
            project=self.needs_projector,
            step_limit=int(step) + 1,
        )
        if not 0 <= step < len(read):
            raise InputError(
                f"the walk makes no prediction from step {step}; its last is from the step before "
                "it ends, and the first is step 0"
            )
        tracer = Tracer(self._parts, self._ablations, overwrite)
        for tokens in read:
            tracer.append(tokens)
        return tracer.trace()

    def explain(self, trees: list[Tree] | None = None) -> "pd.DataFrame":
        """What each head reads, for each kind of query, along the teacher's walks on these trees.

        `present` is the share of those queries that have such sources, and `attention` is what the
        sources then get. `broken` is the share of all steps that fail without the head on them.
        """
        from innersearch.controller.explain import explain  # pandas is slow to import

        return explain(self._parts, self._ablations, trees)

    def without(self, head: str, on: str | None = None) -> Self:
        """A controller in which that head writes nothing, or nothing `on` one kind of query."""
        require(head, str, "the head", "a name")
        ablated = self.weights.without(head)
        if on is None:
            return self._with(ablated, self._ablations)
        if not isinstance(on, str) or on not in QUERY_GROUPS:
            kinds = ", ".join(map(repr, QUERY_GROUPS))
            raise InputError(f"no kind of query {shown(on)}; there are {kinds}")
        return self._with(self.weights, [*self._ablations, (head, on)])

    def perturbed(self, noise: float = 0, bits: int | None = None, seed: int = 0) -> "Controller":
        """A controller with each weight times 1 + `noise` × N(0, 1), and then rounded to `bits`.

        A trained model's tied weights change, and any other controller's dense entries.
        """
        change, what = perturbation(noise, bits, seed)
        if self._trained:
            return controller_of(self._trained.with_entries(change, what), self.dtype)
        return self._with(self.weights.with_entries(change, what), self._ablations)

    def _with(self, weights: Transformer, ablations: Ablations) -> Self:
        changed = type(self)(self.format, self.dictionary, weights, self.dtype)
        changed._ablations = ablations
        return changed

    def _require_weights_alone(self, method: str) -> None:
        if self._ablations:
            raise InputError(f"{method} needs weights alone, and none can ablate one kind of token")

    def diagnose(self, instance: Any) -> list[str]:
        """Why a policy's weights go wrong on this instance, in sentences. Empty if they do not."""
        self._require_weights_alone("diagnose")
        if self.needs_projector:
            raise InputError("diagnose checks a construction's margins; a trained model has none")
        return list(findings(self.policy, self.dictionary, self.weights, instance))

    def module(self) -> "nn.Module":
        """A dense copy of the model, to hook or to fine-tune."""
        from innersearch.transformer.reference import Reference  # nothing else here needs torch

        self._require_weights_alone("module")
        storage.check_dense_size(self.weights)
        return Reference(self.weights, token_width=self.format.layout.width)

    def budget(self) -> Budget:
        return measure_budget(self.weights)

    def save(self, path: str | Path) -> None:
        """A trained model in its compact form, which serves any bounds."""
        path = as_path(path, "the path")
        if not self._trained:
            raise InputError(
                "only a model as it was trained has a compact form; use export for these weights"
            )
        refuse_to_replace_weights(path, "architecture", self.changes)
        trained = self._trained
        if _lacks_examples(self.format):
            trained = replace(trained, problem=trained.problem.with_examples(_example_trees()))
        trained.save(path)

    def export(self, path: str | Path) -> None:
        path = as_path(path, "the path")
        self._require_weights_alone("export")
        refuse_to_replace_weights(path, "bounds", self.changes)
        tensors, metadata = storage.to_tensors(self.weights)
        bounds = self.format.arguments()
        if _lacks_examples(tokens := cast(CustomFormat, self.format)):
            bounds["examples"] = example_walks(cast(Teacher, tokens.taught_by), _example_trees())
        metadata |= {"problem": self.format.name, "bounds": json.dumps(bounds)}
        write_tensors(path, {"dictionary": self.dictionary.vectors, **tensors}, metadata)

    @classmethod
    def load(
        cls,
        path: str | Path,
        policy: type[Policy] | None = None,
        *,
        teacher: str | Teacher | None = None,
    ) -> Any:
        """Exported or trained weights.

        `policy` is needed for a class that does not ship here, and `teacher` for a model that
        learned from a function. A language model is no `Controller`, and nor is any other model
        outside the paper's class. Each has `run`, and few of the other methods.
        """
        path = as_path(path, "the path")
        if policy is not None and not (isinstance(policy, type) and issubclass(policy, Policy)):
            raise InputError(f"the policy must be a class such as Dfs, not {shown(policy)}")
        taught = None if teacher is None else problem_taught_by(teacher).name
        function = teacher if callable(teacher) else None
        stored = open_weights(path, max_nodes=LOADED_NODES, policy=policy, teacher=function)
        if isinstance(stored, Parts):
            loaded: Walker = cls(*stored)
        else:
            loaded = walker_of(stored)
        if taught not in (None, loaded.format.name):
            raise InputError(
                f"{path} holds a model for {loaded.format.name} search, so leave out the teacher; "
                "evaluate can judge it by another"
            )
        return loaded


def _lacks_examples(tokens: TokenFormat) -> bool:
    """As a model from an earlier release's file does."""
    return isinstance(tokens, CustomFormat) and bool(tokens.taught_by) and not tokens.examples


def _example_trees() -> list[Tree]:
    return random_trees(24, nodes=12)


def controller_of(trained: "Trained", dtype: DTypeLike = np.float64) -> Controller:
    controller = Controller(*trained.expanded(), dtype)
    controller._trained = trained
    return controller


def walker_of(trained: "Trained") -> Walker:
    from innersearch.controller.language import LanguageModel  # a construction needs no torch

    if trained.is_language_model:
        return LanguageModel(trained)
    return controller_of(trained) if trained.is_tied else trained.outside()


def trained_behind(walker: Walker) -> "Trained | None":
    return walker._trained


def is_ablated_by_kind(controller: Controller) -> bool:
    return bool(controller._ablations)


def silenced_heads(walker: Walker) -> dict[str, list[str]]:
    """The kinds of query for which each such head writes nothing. None are listed for all."""
    if not isinstance(walker, Controller):
        return {}
    silenced: dict[str, list[str]] = {}
    for head, kind in walker._ablations:
        silenced.setdefault(head, []).append(kind)
    heads = walker.weights.heads.items()
    return silenced | {name: [] for name, head in heads if not head.value.count_nonzero()}


def _float_type(dtype: DTypeLike) -> np.dtype:
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    raise InputError(f"dtype is float32 or float64, not {shown(dtype)}")
