"""A token format with a dictionary and weights: something that can be run, audited and stored."""

import json
import warnings
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from innersearch.constructions.catalogue import UNMASKED
from innersearch.constructions.policy import Policy
from innersearch.controller import setups
from innersearch.controller.close_rewards import close_rewards
from innersearch.controller.diagnosis import findings
from innersearch.controller.exported import read_exported
from innersearch.controller.overrides import overrides
from innersearch.controller.parts import Parts
from innersearch.controller.traces import Ablations, Tracer
from innersearch.errors import InputError, require, shown
from innersearch.models.context import QUERY_GROUPS
from innersearch.models.model import Model, Setup
from innersearch.models.opening import holds_trained_weights, trained_model_in
from innersearch.models.perturbation import perturbation
from innersearch.models.rollout import WatchedDecoder
from innersearch.plumbing.files import as_path
from innersearch.plumbing.tensor_files import TensorFile, refuse_to_replace_weights, write_tensors
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.format import FLOAT32_REWARD_RANGE, TokenFormat
from innersearch.transformer import storage
from innersearch.transformer.budget import Budget, measure_budget
from innersearch.transformer.engine import Engine
from innersearch.transformer.trace import Overwrite
from innersearch.transformer.weights import Transformer, joined
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.specs import CUSTOM, least_gap, search_of
from innersearch.trees.teachers import Teacher
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    import pandas as pd
    from torch import nn

    from innersearch.proving.proof import Proof, Reach
    from innersearch.readers.named import NamedTree


class Controller(Model):
    """A model of the paper's class: a policy's tokens, a dictionary and dense weights."""

    kind = "a controller"
    _ablations: Ablations = ()  # heads that are off for one kind of token: no weights express that

    def __init__(
        self,
        policy: TokenFormat,
        dictionary: Dictionary | None = None,
        weights: Transformer | None = None,
        dtype: DTypeLike = np.float64,
    ):
        """Join a policy to a dictionary and weights: by default our code, and the policy's own."""
        require(policy, TokenFormat, "the policy", "an instance such as Dfs(nodes=…, …)")
        require(dictionary, Dictionary | None, "the dictionary", "another controller's, or None")
        require(weights, Transformer | None, "the weights", "another controller's, or None")
        policy.require_bounds()
        self.format = policy
        self.dtype = _float_type(dtype)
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
        tokens = self.format
        weights = self.weights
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
        ablations = (f"without {head} on {kind}" for head, kind in self._ablations)
        return joined(self.weights.changes, *ablations)

    @property
    def _parts(self) -> Parts:
        return Parts(self.format, self.dictionary, self.weights)

    @cached_property
    def policy(self) -> Any:
        """The construction for these tokens and bounds if there is one, or else the format."""
        kind = UNMASKED.get(self.format.name)
        if kind and not isinstance(self.format, Policy) and issubclass(kind, type(self.format)):
            return kind(**self.format.arguments())
        return self.format

    @cached_property
    def engine(self) -> Engine:
        """The engine that runs a copy of the weights, in the controller's precision."""
        return Engine(self.weights, self.dtype)

    @property
    def needs_projector(self) -> bool:
        return self.weights.needs_projector

    @property
    def revising_heads(self) -> list[str]:
        return self.weights.revising_heads

    @property
    def silenced_heads(self) -> dict[str, list[str]]:
        silenced: dict[str, list[str]] = {}
        for head, kind in self._ablations:
            silenced.setdefault(head, []).append(kind)
        heads = self.weights.heads.items()
        return silenced | {name: [] for name, head in heads if not head.value.count_nonzero()}

    def decoder(self) -> WatchedDecoder:
        return self._tracer(None) if self._ablations else self.engine.decoder()

    def setup_for(self, named: "NamedTree", raw_rewards: bool, name: str) -> Setup:
        return setups.within_fixed_bounds(named, self, raw_rewards, name)

    def _warn_about(self, instance: Any) -> None:
        tokens = self.format
        if self.needs_projector and isinstance(tokens, TreeFormat) and isinstance(instance, Tree):
            for warning in close_rewards(self, least_gap(instance, tokens.compares_all_nodes)):
                warnings.warn(warning, stacklevel=3)

    def _tracer(self, overwrite: Overwrite | None) -> Tracer:
        return Tracer(self._parts, self._ablations, overwrite)

    def explain(self, trees: list[Tree] | None = None) -> "pd.DataFrame":
        from innersearch.controller.explain import explain  # pandas is slow to import

        return explain(self._parts, self._ablations, trees)

    def without(self, head: str, on: str | None = None) -> "Controller":
        require(head, str, "the head", "a name")
        ablated = self.weights.without(head)
        if on is None:
            return self._with(ablated, self._ablations)
        if not isinstance(on, str) or on not in QUERY_GROUPS:
            kinds = ", ".join(map(repr, QUERY_GROUPS))
            raise InputError(f"no kind of query {shown(on)}; there are {kinds}")
        return self._with(self.weights, [*self._ablations, (head, on)])

    def perturbed(self, noise: float = 0, bits: int | None = None, seed: int = 0) -> "Controller":
        change, what = perturbation(noise, bits, seed)
        return self._with(self.weights.with_entries(change, what), self._ablations)

    def _with(self, weights: Transformer, ablations: Ablations) -> "Controller":
        """Return a controller like this one, with other weights and ablations."""
        changed = type(self)(self.format, self.dictionary, weights, self.dtype)
        changed._ablations = ablations
        return changed

    def proof(self, nodes: int | None, gap: float) -> "Proof":
        from innersearch.controller.proof import prove_controller  # the solver is slow to import

        return prove_controller(self, nodes, gap)

    def reach(self, nodes: int | None, gap: float) -> "Reach":
        from innersearch.controller.proof import reach_of

        return reach_of(self, nodes, gap)

    def more_than_weights(self) -> str | None:
        """Return what `run` does beyond multiplying the weights, or None if it does no more.

        No proof would see such a thing.
        """
        if self._ablations:
            return "a head is ablated for one kind of token, which no weights express"
        if overrides(self, Controller, ["run", "decoder"]) or self.engine.dtype != self.dtype:
            return "it has a way of running of its own"
        return None

    def _require_weights_alone(self, method: str) -> None:
        if self._ablations:
            raise InputError(f"{method} needs weights alone, and none can ablate one kind of token")

    def diagnose(self, instance: Any) -> list[str]:
        """Return sentences on why a policy's weights go wrong on this instance, if they do."""
        self._require_weights_alone("diagnose")
        if self.needs_projector:
            raise InputError("diagnose checks a construction's margins; a trained model has none")
        return list(findings(self.policy, self.dictionary, self.weights, instance))

    def module(self) -> "nn.Module":
        from innersearch.transformer.reference import Reference  # nothing else here needs torch

        self._require_weights_alone("module")
        storage.check_dense_size(self.weights)
        return Reference(self.weights, token_width=self.format.layout.width)

    def budget(self) -> Budget:
        """Measure the sizes and the operator norms of the weights."""
        return measure_budget(self.weights)

    def save(self, path: str | Path) -> None:
        as_path(path, "the path")
        raise InputError(
            "only a model as it was trained has a compact form; use export for these weights"
        )

    def export(self, path: str | Path) -> None:
        path = as_path(path, "the path")
        self._require_weights_alone("export")
        refuse_to_replace_weights(path, "bounds", self.changes)
        tensors, metadata = storage.to_tensors(self.weights)
        metadata |= {"problem": self.format.name, "bounds": json.dumps(self.format.arguments())}
        write_tensors(path, {"dictionary": self.dictionary.vectors, **tensors}, metadata)

    @classmethod
    def load(
        cls,
        path: str | Path,
        policy: type[Policy] | None = None,
        *,
        teacher: str | Teacher | None = None,
    ) -> Any:
        """Open exported or trained weights, as the kind of model that they are.

        `policy` is needed for a class that does not ship here, and `teacher` for a model that
        learned from a function.
        """
        path = as_path(path, "the path")
        if policy is not None and not (isinstance(policy, type) and issubclass(policy, Policy)):
            raise InputError(f"the policy must be a class such as Dfs, not {shown(policy)}")
        taught = None if teacher is None else search_of(teacher).name
        function = teacher if callable(teacher) else None
        file = TensorFile.read(path)
        if holds_trained_weights(file):
            model: Model = trained_model_in(file, function)
        else:
            model = cls(*read_exported(file, policy, function))
        if model.format.name == CUSTOM and function is None and policy is None:
            raise InputError(
                f"{path}: this model learned from a function, which no file holds; "
                "open it in Python with Controller.load(path, teacher=function)"
            )
        if taught not in (None, model.format.name):
            raise InputError(
                f"{path} holds a model for {model.format.name} search, so leave out the teacher; "
                "evaluate can judge it by another"
            )
        return model


def _float_type(dtype: DTypeLike) -> np.dtype:
    """Return the dtype, or raise InputError unless it is float32 or float64."""
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    raise InputError(f"dtype is float32 or float64, not {shown(dtype)}")
