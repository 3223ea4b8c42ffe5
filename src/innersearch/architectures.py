"""The code behind each architecture's name in a weights file.

It is imported by name, so that a job depends only on the architectures that it really opens.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Architecture(NamedTuple):
    """The two classes that open a file, each written as `module:name`, and its usual search."""

    network: str  # the torch module that holds the weights
    model: str  # the kind of model that runs it
    search: str = "dfs"  # of a file that names none, such as one of Figure 1's models

    @property
    def classes(self) -> tuple[str, str]:
        return self.network, self.model


ARCHITECTURES = {
    "bilinear": Architecture(
        "innersearch.networks.bilinear:BilinearNetwork",
        "innersearch.models.outside:OutsideTheClass",
    ),
    "bilinear-greedy": Architecture(
        "innersearch.networks.bilinear:GreedyBilinearNetwork",
        "innersearch.models.outside:OutsideTheClass",
        search="greedy",
    ),
    "general": Architecture(
        "innersearch.networks.general:GeneralNetwork",
        "innersearch.models.outside:OutsideTheClass",
    ),
    "language": Architecture(
        "innersearch.language.network:LanguageNetwork",
        "innersearch.language.model:LanguageModel",
    ),
    "tied": Architecture(
        "innersearch.networks.tied:TiedNetwork",
        "innersearch.controller.tied:TiedController",
    ),
}

# The classes that this process has asked for. A job adds their code to its results' provenance.
used_classes: set[str] = set()


def classes_of(architecture: str) -> tuple[Any, Any]:
    """Import and return the network's class and the model's class of an architecture."""
    network, model = ARCHITECTURES[architecture].classes
    used_classes.update([network, model])
    return resolve_name(network), resolve_name(model)
