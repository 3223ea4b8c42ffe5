"""A tree as the text of a prompt, and back."""

import hashlib
import re
from collections.abc import Iterable

import numpy as np

from innersearch.errors import InputError, require, shown
from innersearch.language.words import GO, MAX_NODES, TOP, Language
from innersearch.trees.sampling import MAX_LEVELS
from innersearch.trees.tree import DUMMY, Tree

LANGUAGE = Language(MAX_NODES, MAX_LEVELS)
NODE_OF = {name: node for node, name in enumerate(LANGUAGE.names, 1)}
TRIPLE = re.compile(rf"({TOP}|[a-z]+) ([a-z]+) (\d{{1,3}})")
SPLITS = ("test", "train")


def names_of(nodes: Iterable[int]) -> list[str]:
    """Return the words that stand for these nodes."""
    return [LANGUAGE.names[node - 1] for node in nodes]


def prompt_of(tree: Tree) -> str:
    """Write a tree as a prompt, and refuse one whose nodes or rewards have no words."""
    require(tree, Tree, "the tree", "a Tree")
    if (others := np.setdiff1d(tree.rewards, range(MAX_LEVELS))).size:
        raise InputError(
            f"a prompt holds whole rewards from 0 to {MAX_LEVELS - 1}, as "
            f"random_trees(…, levels=10) draws them, and not {others[0]:g}"
        )
    if (largest := tree.nodes.max()) > MAX_NODES:
        raise InputError(f"a prompt has names for the nodes 1 to {MAX_NODES:,}, not for {largest}")
    return LANGUAGE.prompt(tree)


def tree_in(prompt: str) -> Tree:
    """Read the tree that a prompt lists."""
    text = " ".join(prompt.split())
    if not text.endswith(f" {GO}"):
        raise InputError(f"the prompt does not end in {GO}")
    parents, nodes, rewards = [], [], []
    for triple in text.removesuffix(f" {GO}").split(", "):
        match = TRIPLE.fullmatch(triple)
        if not match or match[2] not in NODE_OF or (match[1] != TOP and match[1] not in NODE_OF):
            raise InputError(
                f"{shown(triple)} in the prompt is no parent, child and reward; keep the prompt as "
                "the dataset has it, without your instruction"
            )
        parents.append(NODE_OF.get(match[1], DUMMY))
        nodes.append(NODE_OF[match[2]])
        rewards.append(int(match[3]))
    try:
        return Tree(parents, rewards, nodes)
    except InputError as error:
        cause = re.sub(r"node (\d+)", lambda node: LANGUAGE.names[int(node[1]) - 1], str(error))
        raise InputError(f"the prompt is no tree: {cause}") from None


def digest_of(tree: Tree) -> bytes:
    """Return a hash of a tree's named edges with their rewards, whatever their order."""
    edges = np.column_stack([tree.nodes, tree.parents, tree.rewards])[tree.nodes.argsort()]
    return hashlib.blake2b(edges.astype("<i8").tobytes(), digest_size=12).digest()


def split_of(tree: Tree) -> str:
    """Return the split that a tree belongs to, which depends on its named edges alone."""
    return SPLITS[digest_of(tree)[0] % len(SPLITS)]
