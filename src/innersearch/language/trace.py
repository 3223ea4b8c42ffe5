"""One forward pass of a language model with everything kept, to read it or to change it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from innersearch.errors import InputError, shown
from innersearch.language.network import LAYERS, LanguageNetwork, Text, forward, in_float64
from innersearch.models.attention_plot import plot_attention, require_room_for
from innersearch.transformer.trace import Overwrite, patch_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# For each stage and register that can be read or replaced, its point in `forward`.
REGISTERS = {
    ("input", "previous"): "previous",
    ("input", "current"): "current",
    ("attention0", "scalars"): "first_scalars",
    ("ffn1", "scalars"): "mlp_scalars",
    ("attention1", "scalars"): "last_scalars",
    ("ffn2", "written"): "written",
}
OTHER_WORDS = "other words"


class LanguageTrace:
    """The two trained layers on one text. A row is a step, from `<go>` on.

    A step reads only the edges. The last source stands for all the other words together.
    `overwrite` is as for a controller. `silenced` maps a head to a mask of the steps for which it
    writes nothing.
    """

    def __init__(
        self,
        network: LanguageNetwork,
        text: Text,
        edges: list[str],
        steps: list[str],
        overwrite: Overwrite | None = None,
        silenced: Mapping[str, np.ndarray] | None = None,
    ):
        self.labels = [*edges, OTHER_WORDS]  # of the sources
        self.steps = steps  # the labels of the rows
        self._network = network
        self._overwrite = overwrite or {}
        self._silenced = silenced or {}
        for key in self._overwrite:
            if isinstance(key, str):
                network.place_of(key)
            else:
                _point_of(key)
        self._kept: dict[str, np.ndarray] = {}
        forward(in_float64(network.final_weights()), text, probe=self._probe)

    def __repr__(self) -> str:
        heads = ", ".join(self._network.heads)
        return f"<Trace of {len(self.steps):,} steps, up to {self.steps[-1]}; heads {heads}>"

    def scores(self, head: str) -> np.ndarray:
        """Return a head's scores, as [step, source]."""
        return self._of_head(head, "scores")

    def attention(self, head: str) -> np.ndarray:
        """Return a head's attention, as [step, source]. Each row sums to 1."""
        return self._of_head(head, "attention")

    def output(self, head: str) -> np.ndarray:
        """Return what a head read, as [step, number]. `overwrite={head: values}` takes that.

        The first ten numbers are a reward's code. In the last layer, a name follows them.
        """
        return self._of_head(head, "read")

    def register(self, name: str, stage: str) -> np.ndarray:
        """Return a register after a stage, as [step, width]."""
        return self._kept[_point_of((stage, name))]

    def plot(self, head: str | None = None) -> "Figure":
        """Draw one head's attention, or every head's. A row is a step, and a column a source."""
        require_room_for(len(self.labels) + len(self.steps))
        heads = self._network.heads if head is None else [head]
        maps = {name: self.attention(name) for name in heads}
        return plot_attention(maps, self.steps, self.labels)

    def _of_head(self, head: str, what: str) -> np.ndarray:
        layer, place = self._network.place_of(head)
        return self._kept[f"{layer}_{what}"][:, place]

    def _probe(self, point: str, values: Tensor) -> Tensor:
        """Apply the changes that belong to one point of the pass, and keep its values."""
        kept = values[0].numpy().copy()
        if point in (f"{layer}_read" for layer in LAYERS):
            self._change_heads(point.removesuffix("_read"), kept)
        for key, given in self._overwrite.items():
            if REGISTERS.get(key) == point:
                try:
                    kept[...] = given
                except (TypeError, ValueError) as error:
                    raise InputError(f"the values for {key[1]} at {key[0]}: {error}") from error
        self._kept[point] = kept
        return torch.from_numpy(kept)[None]

    def _change_heads(self, layer: str, read: np.ndarray) -> None:
        """Silence or replace what a layer's heads read, which is [step, head, number]."""
        for head in self._network.heads:
            its_layer, place = self._network.place_of(head)
            if its_layer != layer:
                continue
            if head in self._silenced:
                read[self._silenced[head], place] = 0
            if head in self._overwrite:
                patch_output(read[:, place], self._overwrite[head], head)


def _point_of(key: object) -> str:
    """Return the point in `forward` for a pair of a stage and a register."""
    if not any(key == known for known in REGISTERS):
        known = ", ".join(f"{name} at {stage}" for stage, name in REGISTERS)
        raise InputError(f"no stage and register {shown(key)}; a language model has {known}")
    return REGISTERS[key]  # type: ignore[index]
