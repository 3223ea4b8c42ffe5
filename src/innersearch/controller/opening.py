"""The one way into a weights file, whether it was exported or trained."""

import json
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from innersearch.constructions.catalogue import CAUSAL, UNMASKED
from innersearch.controller.walker import Parts
from innersearch.errors import InputError
from innersearch.plumbing.tensor_files import read_tensors
from innersearch.tokens.explicit import CUSTOM
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.problems import stored_problem
from innersearch.transformer import storage
from innersearch.trees.codes import MAX_NODES, CodeDictionary
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.teachers import Teacher

if TYPE_CHECKING:
    from innersearch.controller.trained import Trained


def open_weights(
    path: Path,
    *,
    max_nodes: int,
    policy: type[TokenFormat] | None = None,
    teacher: Teacher | None = None,
) -> "Parts | Trained":
    """`max_nodes` limits a trained model. An exported one has bounds of its own."""
    stored = _opened(path, max_nodes, policy, teacher)
    name = stored.format.name if isinstance(stored, Parts) else stored.problem.name
    if name == CUSTOM and teacher is None and policy is None:
        raise InputError(
            f"{path}: this model learned from a function, which no file holds; "
            "open it in Python with Controller.load(path, teacher=function)"
        )
    return stored


def _opened(
    path: Path, max_nodes: int, policy: type[TokenFormat] | None, teacher: Teacher | None
) -> "Parts | Trained":
    tensors, metadata = read_tensors(path)
    if "model" in metadata:
        from innersearch.controller.trained import Trained  # only this needs torch

        return Trained.read(path, tensors, metadata, max_nodes, teacher)
    if "problem" not in metadata:
        raise InputError(f"{path}: these are not the weights of a controller")
    try:
        bounded = _format(metadata, policy, teacher)
        bounded.require_bounds()
        weights = storage.from_tensors(tensors, metadata, first_registers=bounded.registers())
        dictionary = _read_signs(tensors["dictionary"])
        bounded.check_dictionary(dictionary, bounded.nodes)
        return Parts(bounded, dictionary, weights)
    except KeyError as error:
        raise InputError(f"{path}: the weights lack {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def open_trained(path: Path, *, max_nodes: int = MAX_NODES) -> "Trained":
    """To measure it or to pass it on, so a user's teacher is not needed."""
    stored = _opened(path, max_nodes, policy=None, teacher=None)
    if isinstance(stored, Parts):
        raise InputError(f"{path}: these are not the weights of a trained controller")
    return stored


def _format(
    metadata: dict[str, str], kind: type[TokenFormat] | None, teacher: Teacher | None
) -> TokenFormat:
    name, bounds = metadata["problem"], json.loads(metadata["bounds"])
    if kind is None and "projector" in metadata:
        problem = stored_problem(name, teacher, bounds.get("examples", ""))
        kind, given = problem.format, bounds | dict(problem.fixed if name == CUSTOM else {})
        # The file may also hold arguments that only a construction takes.
        bounds = {each.name: given[each.name] for each in fields(kind)}
    kind = kind or (CAUSAL if metadata["causal"] == "true" else UNMASKED).get(name)
    if kind is None:
        raise ValueError(f"problem {name!r} needs its policy class")
    return kind(**bounds)


def _read_signs(vectors: np.ndarray) -> Dictionary:
    """A stored code is recognised, since its coherence is much quicker to measure."""
    stored = Dictionary(np.sign(vectors))
    try:
        code = CodeDictionary(stored.nodes, stored.dimension)
    except InputError:
        return stored
    return code if np.array_equal(code.signs, stored.signs) else stored
