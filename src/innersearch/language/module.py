"""A language model as a torch module, to hook or to fine-tune."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from innersearch.errors import InputError, require, shown
from innersearch.language.format import Word
from innersearch.language.network import POINTS, LanguageNetwork, forward, text_of
from innersearch.trees.tree import DUMMY, Tree

if TYPE_CHECKING:
    from innersearch.language.model import LanguageModel

Remake = Callable[[LanguageNetwork], "LanguageModel"]  # gives the model with other weights


class LanguageModule(nn.Module):
    """A copy of the two trained layers, in float64.

    Each point of the forward pass goes through a submodule of `points`, which a hook can watch.
    """

    def __init__(self, model: "LanguageModel", remake: Remake):
        super().__init__()
        self._format, self._dictionary, self._remake = model.format, model.dictionary, remake
        self.network = deepcopy(model.network).double()
        self.points = nn.ModuleDict({point: nn.Identity() for point in POINTS})

    def forward(self, tree: Tree, walk: Sequence[int] = ()) -> Tensor:
        """Return the logits [step, node] after `<go>` and after each node of the walk.

        Node 0 stands for the end of the text.
        """
        require(walk, Sequence | np.ndarray, "the walk", "a list of nodes")
        for node in walk:
            if not isinstance(node, Integral) or not 1 <= int(node) <= self._dictionary.nodes:
                raise InputError(f"the walk holds {shown(node)}, which is no node")
        edges = self._format.memory(tree, self._dictionary)
        steps = [self._format.encode(Word(node), self._dictionary) for node in [DUMMY, *walk]]
        text = text_of(torch.tensor(np.vstack([edges, *steps]))[None], first=len(edges) + 1)
        weights = self.network.weights(self.network.config.sharpening)
        written = forward(weights, text, probe=lambda point, values: self.points[point](values))
        return written[0] @ torch.tensor(self._dictionary.vectors[:-1]).T

    def model(self) -> "LanguageModel":
        """Return a language model with the parameters as they are now."""
        return self._remake(deepcopy(self.network).float())
