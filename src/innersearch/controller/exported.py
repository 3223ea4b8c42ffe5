"""Reading the dense weights that `export` wrote."""

import json
from dataclasses import fields

import numpy as np

from innersearch.constructions.catalogue import CAUSAL, UNMASKED
from innersearch.controller.parts import Parts
from innersearch.errors import InputError
from innersearch.plumbing.tensor_files import TensorFile
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.problems import problem_for
from innersearch.transformer import storage
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary
from innersearch.trees.specs import stored_search
from innersearch.trees.teachers import Teacher


def read_exported(
    file: TensorFile, policy: type[TokenFormat] | None, function: Teacher | None
) -> Parts:
    """Build a controller's parts from a file, with a user's own policy or teacher if it has one."""
    path, tensors, metadata = file
    if "problem" not in metadata:
        raise InputError(f"{path}: these are not the weights of a controller")
    try:
        tokens = _format(metadata, policy, function)
        tokens.require_bounds()
        weights = storage.from_tensors(tensors, metadata, first_registers=tokens.registers())
        dictionary = _read_signs(tensors["dictionary"])
        tokens.check_dictionary(dictionary, tokens.nodes)
        return Parts(tokens, dictionary, weights)
    except KeyError as error:
        raise InputError(f"{path}: the weights lack {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def _format(
    metadata: dict[str, str], policy: type[TokenFormat] | None, function: Teacher | None
) -> TokenFormat:
    """Return the token format that the metadata names, with its bounds."""
    name = metadata["problem"]
    bounds = json.loads(metadata["bounds"])
    if policy is None and "projector" in metadata:  # the weights were trained
        problem = problem_for(stored_search(name, function, bounds.get("examples", "")))
        # The file may also hold arguments that only a construction takes.
        wanted = [each.name for each in fields(problem.format) if each.name != "search"]
        return problem.tokens(**{argument: bounds[argument] for argument in wanted})
    if policy is None:
        catalogue = CAUSAL if metadata["causal"] == "true" else UNMASKED
        policy = catalogue.get(name)
    if policy is None:
        raise ValueError(f"problem {name!r} needs its policy class")
    return policy(**bounds)


def _read_signs(vectors: np.ndarray) -> Dictionary:
    """Read a dictionary. One of our codes is recognised, since its coherence is quick to find."""
    stored = Dictionary(np.sign(vectors))
    try:
        code = CodeDictionary(stored.nodes, stored.dimension)
    except InputError:
        return stored
    return code if np.array_equal(code.signs, stored.signs) else stored
