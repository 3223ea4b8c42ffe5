"""Training state on disk: the weights, the optimisers, torch's random state and the losses.

Batches come from streams named by their step, so the step is their whole random state.
"""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from innersearch.errors import InputError
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.tensor_files import read_tensors, write_tensors
from innersearch.training.optimisers import Optimiser


def save(
    checkpoint: Checkpoint, losses: list[float], model: nn.Module, optimisers: Sequence[Optimiser]
) -> None:
    """Write the state of training after as many steps as there are losses."""
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in enumerate(optimiser.states):
            tensors |= {f"{index}/{parameter}/{name}": value for name, value in state.items()}
    tensors["random"] = torch.get_rng_state()
    tensors["losses"] = torch.tensor(losses, dtype=torch.float64)
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    write_tensors(checkpoint.draft, arrays, {"job": checkpoint.job, "step": str(len(losses))})
    checkpoint.draft.replace(checkpoint.path)


def resume(
    checkpoint: Checkpoint, model: nn.Module, optimisers: Sequence[Optimiser]
) -> list[float]:
    """Restore the saved state of training, and return the losses of the steps so far.

    Without a whole checkpoint of this very job, nothing is restored and the list is empty.
    """
    try:
        arrays, metadata = read_tensors(checkpoint.path)
    except InputError:
        return []
    if metadata.get("job") != checkpoint.job:
        return []

    def under(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in arrays if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in names}

    model.load_state_dict(under("model/"))
    for index, optimiser in enumerate(optimisers):
        for parameter, state in enumerate(optimiser.states):
            for name, value in under(f"{index}/{parameter}/").items():
                state[name].copy_(value)
    torch.set_rng_state(torch.tensor(arrays["random"]))
    print(f"Resuming from step {metadata['step']}.", file=sys.stderr)
    unknown = np.full(int(metadata["step"]), np.nan)  # the first release stored no losses
    return arrays.get("losses", unknown).tolist()
