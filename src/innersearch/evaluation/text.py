"""Any model from text to text as a searcher: its prompt, and the reading of its response."""

import re
from collections.abc import Callable

import numpy as np

from innersearch.errors import InputError, require, shown
from innersearch.tokens.words import GO, MAX_NODES, TOP, Language
from innersearch.trees.sampling import MAX_LEVELS
from innersearch.trees.tree import DUMMY, Tree

LANGUAGE = Language(MAX_NODES, MAX_LEVELS)
NODE_OF = {name: node for node, name in enumerate(LANGUAGE.names, 1)}

OPENING = re.compile(r"(?:\s|<s>|<bos>|<pad>|<unk>|<[|｜][^>]*[|｜]>(?:assistant)?)*")
BULLET = re.compile(r"^[ \t]*(?:[-•]|\d+[.)])[ \t]", re.MULTILINE)
THOUGHTS = re.compile(r"\A.*</think>", re.DOTALL)
FENCE = re.compile(r"```(?:([\w+-]+)[ \t]*\r?\n)?(.*?)(?:```|\Z)", re.DOTALL)
END_TOKEN = re.compile(r"</s>|<eos>|<end_of_turn>|<[|｜][^>]*[|｜]>|\[end of text\]")
BETWEEN_NAMES = re.compile(r"""(?:[-=–—]+>|[\s,;.→⟶⇒`*'"\[\]()])+""")
TRIPLE = re.compile(rf"({TOP}|[a-z]+) ([a-z]+) (\d{{1,3}})")


class TextModel:
    """A searcher for `evaluate` and `find_failure`, whose teacher is "dfs" unless they name one.

    `generate` takes a prompt such as `<top> a 0, a b 3, a c 5 <go>`, and returns the text that
    follows it. `calls` counts how often it was asked, and `responses` has the last for each prompt.
    """

    def __init__(self, generate: Callable[[str], str]):
        if not callable(generate):
            raise InputError(f"TextModel takes a function from text to text, not {shown(generate)}")
        self.generate, self.calls = generate, 0
        self.responses: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"<TextModel, called {self.calls:,} times>"

    def __call__(self, tree: Tree) -> list[int | str]:
        """The walk that it writes. A word that cannot be read stays text."""
        prompt = prompt_of(tree)
        self.calls += 1
        response = self.generate(prompt)
        require(response, str, "what generate returns", "text")
        self.responses[prompt] = response
        return walk_in(response, prompt, tree)


def prompt_of(tree: Tree) -> str:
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
    text = " ".join(prompt.split())
    if not text.endswith(f" {GO}"):
        raise InputError(f"the prompt does not end in {GO}")
    parents, nodes, rewards = [], [], []
    for triple in text.removesuffix(f" {GO}").split(", "):
        match = TRIPLE.fullmatch(triple)
        if not match or not {match[1], match[2]} <= NODE_OF.keys() | {TOP}:
            raise InputError(f"{shown(triple)} in the prompt is no parent, child and reward")
        parents.append(NODE_OF.get(match[1], DUMMY))
        nodes.append(NODE_OF[match[2]])
        rewards.append(int(match[3]))
    try:
        return Tree(parents, rewards, nodes)
    except InputError as error:
        cause = re.sub(r"node (\d+)", lambda node: LANGUAGE.names[int(node[1]) - 1], str(error))
        raise InputError(f"the prompt is no tree: {cause}") from None


def walk_in(response: str, prompt: str, tree: Tree) -> list[int | str]:
    """Short English words are names too. So in prose, only the tree's own names count as such."""
    text = OPENING.sub("", response, count=1).removeprefix(prompt)
    text = END_TOKEN.split(THOUGHTS.sub("", text))[0]
    own = {LANGUAGE.names[node - 1] for node in tree.nodes}
    if fence := FENCE.search(text):
        text = f"{fence[1]} {fence[2]}" if fence[1] in own else fence[2]  # it may name a language
    words = [word for word in BETWEEN_NAMES.split(BULLET.sub("", text)) if word]
    is_prose = not all(word in NODE_OF for word in words)
    return [word if is_prose and word not in own else NODE_OF[word] for word in words]
