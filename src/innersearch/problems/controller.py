"""A policy with a dictionary and weights: something that can be run, audited and stored."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from innersearch.errors import InputError, require, shown
from innersearch.model import storage
from innersearch.model.engine import Engine
from innersearch.model.trace import Overwrite, Trace, Tracer
from innersearch.model.transformer import Transformer
from innersearch.plumbing.files import as_path, refuse_to_replace
from innersearch.plumbing.tensor_files import read_tensors, write_tensors
from innersearch.problems.best_first import BestFirst
from innersearch.problems.budget import Budget, measure_budget
from innersearch.problems.causal import CausalDfs, CausalGreedy, CausalImplicit
from innersearch.problems.dfs import Dfs
from innersearch.problems.diagnosis import findings
from innersearch.problems.greedy import Greedy
from innersearch.problems.implicit import Implicit
from innersearch.problems.policy import FLOAT32_REWARD_RANGE, Policy
from innersearch.problems.rollout import Rollout, WatchedDecoder, rollout
from innersearch.search.codes import CodeDictionary
from innersearch.search.dictionaries import Dictionary

if TYPE_CHECKING:
    from torch import nn

POLICIES: dict[tuple[str, bool], type[Policy]] = {
    (policy.name, policy.causal): policy
    for policy in (Greedy, Dfs, Implicit, CausalGreedy, CausalDfs, CausalImplicit, BestFirst)
}


class Controller:
    def __init__(
        self,
        policy: Policy,
        dictionary: Dictionary | None = None,
        weights: Transformer | None = None,
        dtype: DTypeLike = np.float64,
    ):
        """By default the dictionary is an algebraic code, and the weights are the policy's."""
        require(policy, Policy, "the policy", "an instance such as Dfs(nodes=…, …)")
        require(dictionary, Dictionary | None, "the dictionary", "another controller's, or None")
        require(weights, Transformer | None, "the weights", "another controller's, or None")
        self.policy, self.dtype = policy, _float_type(dtype)
        if self.dtype == np.float32 and not policy.suits_float32:
            raise InputError(
                f"float32 needs R / Δ ≤ {FLOAT32_REWARD_RANGE:g} and Δ between 1e-12 and 1e12; "
                "use float64, or sibling ranks as rewards"
            )
        self.dictionary = dictionary or CodeDictionary(policy.nodes, policy.dimension)
        policy.check_dictionary(self.dictionary, policy.nodes)
        self.weights = weights or policy.weights()
        if not self.weights.layout.starts_with(policy.layout):
            raise InputError(f"the weights' registers are not those of {type(policy).__name__}")

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.weights, self.dtype)

    @property
    def needs_projector(self) -> bool:
        return self.weights.needs_projector

    def decoder(self) -> WatchedDecoder:
        return self.engine.decoder()

    def run(
        self,
        instance: Any,
        *,
        project: bool = False,
        until: Callable[[Any], bool] | None = None,
        step_limit: int | None = None,
        overwrite: Overwrite | None = None,
    ) -> Rollout:
        """The closed loop; see `rollout`. `overwrite` applies at every step, and is slow.

        A trained model's outputs are always projected, since it diverges otherwise.
        """
        require(step_limit, Integral | None, "step_limit", "an integer")
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        if until is not None and not callable(until):
            raise InputError(f"until must be a function of a step, not {shown(until)}")
        decode = Tracer(self.weights, overwrite) if overwrite else self.decoder()
        return rollout(
            self.policy,
            self.dictionary,
            decode,
            instance,
            project=project or self.needs_projector,
            until=until,
            step_limit=step_limit,
        )

    def inspect(self, instance: Any, step: int, overwrite: Overwrite | None = None) -> Trace:
        """The forward pass whose last token is this step of the model's own walk."""
        require(step, Integral, "the step", "an integer")
        require(overwrite, Mapping | None, "overwrite", "a dictionary")
        decoder, read = self.decoder(), []

        def recording(tokens: np.ndarray) -> np.ndarray:
            read.append(tokens)
            return decoder(tokens)

        rollout(
            self.policy,
            self.dictionary,
            recording,
            instance,
            project=self.needs_projector,
            step_limit=step + 1,
        )
        if not 0 <= step < len(read):
            raise InputError(f"the walk makes no prediction from step {step}")
        return Trace(self.weights, np.vstack(read), overwrite)

    def without(self, head: str) -> Self:
        """The same controller with a head ablated."""
        require(head, str, "the head", "a name")
        return type(self)(self.policy, self.dictionary, self.weights.without(head), self.dtype)

    def diagnose(self, instance: Any) -> list[str]:
        """Why a policy's weights go wrong on this instance, in sentences. Empty if they do not."""
        if self.needs_projector:
            raise InputError("diagnose checks a construction's margins; a trained model has none")
        return list(findings(self.policy, self.dictionary, self.weights, instance))

    def module(self) -> "nn.Module":
        """A dense copy of the model, to hook or to fine-tune."""
        from innersearch.model.reference import Reference  # nothing else here needs torch

        storage.check_dense_size(self.weights)
        return Reference(self.weights)

    def budget(self) -> Budget:
        return measure_budget(self.weights)

    def export(self, path: str | Path) -> None:
        path = as_path(path, "the path")
        refuse_to_replace(path, b'"bounds":"{', "a file of exported weights")
        tensors, metadata = storage.to_tensors(self.weights)
        bounds = json.dumps(asdict(self.policy), default=lambda number: number.item())
        metadata |= {"problem": self.policy.name, "bounds": bounds}
        write_tensors(path, {"dictionary": self.dictionary.vectors, **tensors}, metadata)

    @classmethod
    def load(cls, path: str | Path, policy: type[Policy] | None = None) -> Self:
        """Exported or trained weights. `policy` is needed for a class that does not ship here."""
        path = as_path(path, "the path")
        if policy is not None and not (isinstance(policy, type) and issubclass(policy, Policy)):
            raise InputError(f"the policy must be a class such as Dfs, not {shown(policy)}")
        tensors, metadata = read_tensors(path)
        if "model" in metadata:
            # The learned models are built on this layer, and need torch.
            return import_module("innersearch.solving.learned").load(path)
        if "problem" not in metadata:
            raise InputError(f"{path}: these are not the weights of a controller")
        try:
            policy = policy or POLICIES.get((metadata["problem"], metadata["causal"] == "true"))
            if policy is None:
                raise ValueError(f"problem {metadata['problem']!r} needs its policy class")
            bounded = policy(**json.loads(metadata["bounds"]))
            weights = storage.from_tensors(tensors, metadata, first_registers=bounded.registers())
            return cls(bounded, read_signs(tensors["dictionary"]), weights)
        except KeyError as error:
            raise InputError(f"{path}: the weights lack {error}") from error
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from error


def _float_type(dtype: DTypeLike) -> np.dtype:
    with suppress(TypeError, ValueError):
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    raise InputError(f"dtype is float32 or float64, not {shown(dtype)}")


def read_signs(vectors: np.ndarray) -> Dictionary:
    """A stored code is recognised, since its coherence is much quicker to measure."""
    stored = Dictionary(np.sign(vectors))
    try:
        code = CodeDictionary(stored.nodes, stored.dimension)
    except InputError:
        return stored
    return code if np.array_equal(code.signs, stored.signs) else stored
