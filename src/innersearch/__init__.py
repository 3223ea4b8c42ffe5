"""Transformers that run tree search in their own tokens.

`__all__` is the public interface. Each name is imported on first use, so that start-up is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from innersearch.errors import InputError
    from innersearch.model import gates
    from innersearch.model.heads import Head, match
    from innersearch.problems.causal import CausalDfs, CausalGreedy, CausalImplicit
    from innersearch.problems.controller import Controller
    from innersearch.problems.dfs import Dfs
    from innersearch.problems.explicit import TreePolicy
    from innersearch.problems.greedy import Greedy
    from innersearch.problems.implicit import Implicit
    from innersearch.problems.policy import Policy
    from innersearch.search.front_ends import ImplicitTree, Proposal
    from innersearch.search.trees import Tree
    from innersearch.solving.solver import solve

_HOMES = {
    "errors": "InputError",
    "model.heads": "Head match",
    "model": "gates",
    "problems.causal": "CausalDfs CausalGreedy CausalImplicit",
    "problems.controller": "Controller",
    "problems.dfs": "Dfs",
    "problems.explicit": "TreePolicy",
    "problems.greedy": "Greedy",
    "problems.implicit": "Implicit",
    "problems.policy": "Policy",
    "search.front_ends": "ImplicitTree Proposal",
    "search.trees": "Tree",
    "solving.solver": "solve",
}
__all__ = [
    "CausalDfs",
    "CausalGreedy",
    "CausalImplicit",
    "Controller",
    "Dfs",
    "Greedy",
    "Head",
    "Implicit",
    "ImplicitTree",
    "InputError",
    "Policy",
    "Proposal",
    "Tree",
    "TreePolicy",
    "gates",
    "match",
    "solve",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            module = import_module(f"{__name__}.{home}")
            return getattr(module, name, None) or import_module(f"{module.__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
