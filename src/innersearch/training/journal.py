"""The rounds so far, on disk. A resumed run decides again, and trains no round twice."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import torch

from innersearch.errors import InputError
from innersearch.networks.network import Network
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.tensor_files import read_tensors, write_tensors
from innersearch.training.rounds import Round


class Journal:
    """A checkpoint that holds the result of every finished round, under the round's first step."""

    def __init__(self, checkpoint: Checkpoint):
        self._checkpoint = checkpoint
        self._notes = {"job": checkpoint.job}
        self._arrays: dict[str, np.ndarray] = {}
        with suppress(InputError):  # there is no whole file, so the work starts afresh
            arrays, notes = read_tensors(checkpoint.path)
            if notes.get("job") == checkpoint.job:
                self._arrays = arrays
                self._notes = notes
                print(f"Resuming from step {notes['step']}.", file=sys.stderr)

    def recall(self, first_step: int, like: Network, device: str) -> Round | None:
        """Return the round that began at that step, if it is stored.

        Its model has `like`'s class.
        """
        if str(first_step) not in self._notes:
            return None
        config, *outcome = json.loads(self._notes[str(first_step)])
        network_class = type(like)
        config_class = type(like.config)
        with torch.device("meta"):  # no weights are drawn, since the stored ones replace them
            model = network_class(config_class(**config))
        state = {
            name: torch.tensor(self._arrays[f"{first_step}/{name}"], device=device)
            for name in model.state_dict()
        }
        model.load_state_dict(state, assign=True)
        return Round(model, *outcome)

    def keep(self, first_step: int, done: Round) -> None:
        """Add a finished round, and write the whole journal to disk."""
        for name, tensor in done.model.state_dict().items():
            self._arrays[f"{first_step}/{name}"] = tensor.cpu().numpy()
        note = [asdict(done.model.config), done.losses, done.validation, done.unproved, done.earned]
        self._notes |= {
            str(first_step): json.dumps(note),
            "step": str(first_step + len(done.losses)),
        }
        write_tensors(self._checkpoint.draft, self._arrays, self._notes)
        self._checkpoint.draft.replace(self._checkpoint.path)
