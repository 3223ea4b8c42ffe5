"""Whether a model walks as its teacher does when it is fed the teacher's tokens."""

from typing import Any

import numpy as np
import torch

from innersearch.networks.network import Network
from innersearch.tokens.format import TokenFormat
from innersearch.training.trajectories import Trajectories
from innersearch.transformer.engine import Engine
from innersearch.trees.dictionaries import Dictionary

NODES_IN_BATCH = 1024


def right_steps(
    model: Network | Engine,
    problem: TokenFormat,
    instances: list[Any],
    dictionaries: list[Dictionary],
    stop: bool = True,
) -> np.ndarray:
    """Return whether each prediction after the teacher's tokens is right, [instance, step]."""
    size = max(1, NODES_IN_BATCH // problem.nodes)
    rows = []
    for start in range(0, len(instances), size):
        part = slice(start, start + size)
        walks = Trajectories(problem, instances[part], dictionaries[part], stop)
        if isinstance(model, Engine):
            outputs = [model.predict(tokens, walks.first) for tokens in walks.tokens.numpy()]
            rows.append(walks.correct(torch.tensor(np.stack(outputs))))
        else:
            rows.append(walks.correct(walks.predict(model)))
    return np.vstack(rows)
