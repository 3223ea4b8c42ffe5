"""A policy with a dictionary and weights: something that can be run, audited and stored."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from innersearch.errors import InputError
from innersearch.model import storage
from innersearch.model.engine import Engine
from innersearch.model.trace import Overwrite, Trace, Tracer
from innersearch.model.transformer import Transformer
from innersearch.plumbing.tensor_files import read_tensors, write_tensors
from innersearch.problems.budget import Budget, measure_budget
from innersearch.problems.causal import CausalDfs, CausalGreedy, CausalImplicit
from innersearch.problems.dfs import Dfs
from innersearch.problems.greedy import Greedy
from innersearch.problems.implicit import Implicit
from innersearch.problems.policy import FLOAT32_REWARD_RANGE, Policy
from innersearch.problems.rollout import Rollout, rollout
from innersearch.search.codes import CodeDictionary
from innersearch.search.dictionaries import Dictionary

POLICIES: dict[tuple[str, bool], type[Policy]] = {
    (policy.name, policy.causal): policy
    for policy in (Greedy, Dfs, Implicit, CausalGreedy, CausalDfs, CausalImplicit)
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
        self.policy, self.dtype = policy, np.dtype(dtype)
        if self.dtype not in (np.float32, np.float64):
            raise InputError(f"dtype is float32 or float64, not {self.dtype}")
        if self.dtype == np.float32 and not policy.suits_float32:
            raise InputError(
                f"float32 needs R / Δ ≤ {FLOAT32_REWARD_RANGE:g} and Δ between 1e-12 and 1e12; "
                "use float64, or sibling ranks as rewards"
            )
        self.dictionary = dictionary or CodeDictionary(policy.nodes, policy.dimension)
        policy.check_dictionary(self.dictionary, policy.nodes)
        self.weights = weights or policy.weights()

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.weights, self.dtype)

    def run(
        self,
        instance: Any,
        *,
        project: bool = False,
        until: Callable[[Any], bool] | None = None,
        step_limit: int | None = None,
        overwrite: Overwrite | None = None,
    ) -> Rollout:
        """The closed loop; see `rollout`. `overwrite` applies at every step, and is slow."""
        decode = Tracer(self.weights, overwrite) if overwrite else self.engine.decoder()
        return rollout(
            self.policy,
            self.dictionary,
            decode,
            instance,
            project=project,
            until=until,
            step_limit=step_limit,
        )

    def inspect(self, instance: Any, step: int, overwrite: Overwrite | None = None) -> Trace:
        """The forward pass whose last token is this step of the model's own walk."""
        decoder, read = self.engine.decoder(), []

        def recording(tokens: np.ndarray) -> np.ndarray:
            read.append(tokens)
            return decoder(tokens)

        rollout(self.policy, self.dictionary, recording, instance, step_limit=step + 1)
        if not 0 <= step < len(read):
            raise InputError(f"the walk makes no prediction from step {step}")
        return Trace(self.weights, np.vstack(read), overwrite)

    def without(self, head: str) -> Self:
        """The same controller with a head ablated."""
        return type(self)(self.policy, self.dictionary, self.weights.without(head), self.dtype)

    def budget(self) -> Budget:
        return measure_budget(self.weights)

    def export(self, path: str | Path) -> None:
        tensors, metadata = storage.to_tensors(self.weights)
        bounds = json.dumps(asdict(self.policy), default=lambda number: number.item())
        metadata |= {"problem": self.policy.name, "bounds": bounds}
        write_tensors(Path(path), {"dictionary": self.dictionary.vectors, **tensors}, metadata)

    @classmethod
    def load(cls, path: str | Path, policy: type[Policy] | None = None) -> Self:
        """Exported weights. `policy` is needed for a class that does not ship here."""
        tensors, metadata = read_tensors(Path(path))
        if "problem" not in metadata:
            raise InputError(f"{path}: these are not the weights of a constructed controller")
        try:
            weights = storage.from_tensors(tensors, metadata)
            policy = policy or POLICIES.get((metadata["problem"], weights.causal))
            if policy is None:
                raise ValueError(f"problem {metadata['problem']!r} needs its policy class")
            bounded = policy(**json.loads(metadata["bounds"]))
            if bounded.layout.widths != weights.layout.widths:
                raise ValueError(f"the registers are not those of {policy.__name__}")
            return cls(bounded, read_signs(tensors["dictionary"]), weights)
        except KeyError as error:
            raise InputError(f"{path}: the weights lack {error}") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: {error}") from error


def read_signs(vectors: np.ndarray) -> Dictionary:
    """A stored code is recognised, since its coherence is much quicker to measure."""
    stored = Dictionary(np.sign(vectors))
    try:
        code = CodeDictionary(stored.nodes, stored.dimension)
    except InputError:
        return stored
    return code if np.array_equal(code.signs, stored.signs) else stored
