"""Training state on disk: the weights, the optimisers, torch's random state and the step.

Batches come from streams named by their step, so the step is their whole random state.
"""

import sys
from collections.abc import Sequence

import torch
from torch import nn
from torch.optim import Optimizer

from innersearch.errors import InputError
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.tensor_files import read_tensors, write_tensors


def save(
    checkpoint: Checkpoint, step: int, model: nn.Module, optimisers: Sequence[Optimizer]
) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{parameter}/{name}": value for name, value in state.items()}
    tensors["random"] = torch.get_rng_state()
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    write_tensors(checkpoint.draft, arrays, {"job": checkpoint.job, "step": str(step)})
    checkpoint.draft.replace(checkpoint.path)


def resume(checkpoint: Checkpoint, model: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    """The step to go on from: 0 if there is no whole checkpoint of this very job."""
    try:
        arrays, metadata = read_tensors(checkpoint.path)
    except InputError:
        return 0
    if metadata.get("job") != checkpoint.job:
        return 0

    def under(prefix: str) -> dict[str, torch.Tensor]:
        names = (name for name in arrays if name.startswith(prefix))
        return {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in names}

    model.load_state_dict(under("model/"))
    for index, optimiser in enumerate(optimisers):
        groups = optimiser.state_dict()["param_groups"]
        state = {parameter: under(f"{index}/{parameter}/") for parameter in groups[0]["params"]}
        optimiser.load_state_dict({"state": state, "param_groups": groups})
    torch.set_rng_state(torch.tensor(arrays["random"]))
    print(f"Resuming from step {metadata['step']}.", file=sys.stderr)
    return int(metadata["step"])
