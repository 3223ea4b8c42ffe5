"""A user's tree as a prompt. One that does not fit is refused, with the cause."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from innersearch.errors import InputError
from innersearch.language.rewards import Rewarded, with_own_rewards, with_ranks
from innersearch.language.words import MAX_LEVELS, MAX_NODES, Language
from innersearch.readers.named import NamedTree
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY, Tree


class Prompt(NamedTuple):
    """A tree's prompt, with what is needed to read the answer in the user's terms."""

    text: str
    names: dict[str, Hashable]  # from each of the model's words to the user's node
    notes: list[str]  # on what was done to the tree


def prompt_for(
    named: NamedTree, language: Language, is_trained: bool = False, search: SearchSpec | None = None
) -> Prompt:
    """Return the prompt that gives a user's tree to a compiled model, which runs that search.

    The user's names stay if the model knows them all. Otherwise the nodes are renamed in file
    order. A trained model gets the rewards as they are if they fit. Otherwise they become ranks,
    unless that could change the walk.
    """
    _check_fit(named, language, is_trained)
    if search and search.reads_values:
        rewarded = with_own_rewards(named, search)
    elif is_trained and _has_levels(named, language):
        rewarded = Rewarded(named.as_given(), is_ranked=False, notes=[])
    else:
        rewarded = with_ranks(named)
    own_names = [edge.child for edge in named.edges]
    node_of_word: dict[Hashable, int] = {word: i for i, word in enumerate(language.names, 1)}
    if all(name in node_of_word for name in own_names):
        nodes = [node_of_word[name] for name in own_names]
    else:
        nodes = list(range(1, len(own_names) + 1))
    parents = np.array([DUMMY, *nodes])[named.parents]
    tree = Tree(parents, rewarded.tree.rewards, nodes)
    words = [language.names[node - 1] for node in nodes]
    notes = [*named.all_notes(ranked=rewarded.is_ranked), *rewarded.notes]
    return Prompt(language.prompt(tree), dict(zip(words, own_names, strict=True)), notes)


def _has_levels(named: NamedTree, language: Language) -> bool:
    """Return whether all the rewards are levels of the language, and no siblings tie."""
    if not named.has_finite_rewards:
        return False
    tree = named.as_given()
    return bool(np.isin(tree.rewards, range(language.levels)).all() and tree.reward_gap)


def _check_fit(named: NamedTree, language: Language, is_trained: bool) -> None:
    """Refuse a tree with more nodes than the model has names, or more siblings than levels."""
    nodes = len(named.edges)
    families = np.bincount(named.parents)  # each node's number of children
    if nodes > language.nodes:
        raise InputError(
            f"the tree has {nodes:,} nodes, and the model has {language.nodes:,} names; "
            + _advice("--nodes", nodes, MAX_NODES, is_trained)
        )
    children = int(families.max())
    if children > language.levels:
        raise InputError(
            f"{named.name(int(families.argmax()))!r} has {children:,} children, and the model can "
            f"rank {language.levels}; " + _advice("--levels", children, MAX_LEVELS, is_trained)
        )


def _advice(flag: str, needed: int, most: int, is_trained: bool) -> str:
    """Return what to do about a tree that needs a larger value of a flag of `compile`."""
    if needed > most:
        return f"no compiled model takes more than {most:,}, so use `innersearch solve`"
    return f"compile one with {flag} {needed}" + (", and without --weights" if is_trained else "")
