"""Each sentence that the page shows about a head, held to `inspect` and to the tree itself."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from support import REFERENCE, discovered

from innersearch import BestFirst, CausalDfs, Controller, Dfs, Greedy, Tree, explore
from innersearch.apps import explore as explorer
from innersearch.trees.front_ends import ImplicitTree, Proposal

pytestmark = pytest.mark.xdist_group("browser")
# The nodes are numbered as `explore` would. The best reward of all lies below the worst child.
TREE = Tree([0, 1, 1, 1, 3, 3, 4, 2], [0, -0.9, 0.6, 0.2, -0.4, 0.4, -0.6, 1])
EDGES = [(f"n{TREE.parent(node)}", f"n{node}", TREE.reward(node)) for node in range(2, 9)]
BOUNDS = {"nodes": 8, "dimension": 16, "reward_bound": 1, "reward_gap": 0.1}
SHOWN = """() => steps.map((_, step) => {
  show(step);
  const lines = (head) => [...head.querySelectorAll("div")].map((line) => line.textContent);
  return [...document.querySelectorAll(".head")].map((head) => [head.dataset.head, lines(head)]);
})"""
ROUNDING = 0.011


class Token(NamedTuple):
    is_state: bool
    node: int

    @classmethod
    def labelled(cls, label):
        return cls(label.startswith("step"), int(label.split()[-1]))

    @property
    def parent(self):
        return TREE.parent(self.node) if self.node else None


def meant(words, tokens, query):
    """The places of the tokens that those words stand for."""
    node, parent = tokens[query].node, tokens[query].parent
    visited = {token.node for token in tokens if token.is_state and token.node}

    def where(holds):
        return {place for place, token in enumerate(tokens) if holds(token)}

    def extreme(pick, places):
        chosen = pick((tokens[place].node for place in places), key=TREE.reward, default=None)
        return {place for place in places if tokens[place].node == chosen}

    states, edges = where(lambda t: t.is_state), where(lambda t: not t.is_state)
    used = edges & where(lambda t: t.node in visited)
    unused = edges - used
    own, above = where(lambda t: t.node == node), where(lambda t: t.node == (parent or 0))
    below, family = where(lambda t: t.parent == node), where(lambda t: t.parent == parent)
    return {
        "itself": {query},
        "its node's states": own & states,
        "its child's states": own & states,
        "the edge into its node": own & edges,
        "its node's edge and states": own,
        "itself and its child's states": own,
        "the parent's states": above & states,
        "the edge into the parent": above & edges,
        "the parent's edge and states": above,
        "the best unvisited child's edge": extreme(max, below & unused),
        "the worst unvisited child's edge": extreme(min, below & unused),
        "the best unvisited edge of its family": extreme(max, family & unused),
        "the best edge out of the visited nodes": extreme(
            max, unused & where(lambda t: t.parent in visited)
        ),
        "the edge into the child just left": edges & where(lambda t: t.node == tokens[-2].node),
        "the unvisited children's edges": below & unused,
        "the visited children's edges": below & used,
        "the children's edges": below & edges,
        "the worst visited child's states": extreme(min, below & states),
        "the children's states": below & states,
        "the siblings' edges": (family - own) & edges,
        "its own and its siblings' edges": family & edges,
        "the siblings' states": (family - own) & states,
        "unvisited edges": unused,
        "visited edges": used,
        "edges": edges,
        "states": states,
    }[words.removeprefix("all ").removesuffix(" alike")]


def named(text):
    """The token at the end of a phrase."""
    return Token(
        "edge" not in text, int(re.findall(r"n(\d+)", text)[-1]) if "<go>" not in text else 0
    )


def check(lines, tokens, attention, has_one_query):
    """`attention` is [query, source]."""
    query_line, reads, *sources = lines
    query = max(place for place, token in enumerate(tokens) if token == named(query_line))
    if has_one_query:
        assert query == len(tokens) - 1
    elif query == len(tokens) - 1 or named(query_line).is_state:
        query = tokens.index(named(query_line))  # the root of a generated tree has no edge
    weights = attention[query]
    parts = re.findall(r"(?:That token read| and) (.+?) \((\d+)%\)", reads)
    assert parts
    for words, percent in parts:
        if words == "words that are no edge":
            real = 1 - weights.sum()
        else:
            real = weights[list(meant(words, tokens, query))].sum()
        assert int(percent) / 100 <= real + ROUNDING, lines
        assert real <= int(percent) / 100 + ROUNDING, lines
        if words.endswith("alike"):
            alike = weights[list(meant(words, tokens, query))]
            assert alike.max() <= 2.001 * alike.min(), lines
    assert sources or parts[0][0] not in ("states", "visited edges", "unvisited edges"), lines
    for source in (line for line in sources if "is spread" not in line):
        places = [place for place, token in enumerate(tokens) if token == named(source)]
        assert int(source.partition("%")[0]) / 100 == pytest.approx(
            weights[places].sum(), abs=ROUNDING
        )
        assert len(places) == 1 or f"the {len(places)} steps" in source


def check_walk(page, model, instance):
    steps = model.run(instance).steps
    visits = [number for number, step in enumerate(steps) if step.visit]
    shown = page.evaluate(SHOWN)
    assert len(shown) == len(visits) > 2
    for number, heads in zip(visits[1:], shown[1:], strict=True):
        trace = model.inspect(instance, number - 1)
        assert [name for name, _ in heads] == list(model.weights.heads)
        tokens = list(map(Token.labelled, trace.labels))
        for name, lines in heads:
            check(lines, tokens, trace.attention(name), name not in model.revising_heads)


@pytest.mark.parametrize("kind", [Dfs, CausalDfs, Greedy, BestFirst])
def test_constructions(opened, kind):
    model = Controller(kind(**BOUNDS))
    check_walk(opened(EDGES, weights=model, raw_rewards=True), model, TREE)


@pytest.mark.parametrize("problem", ["dfs", "greedy", "best-first"])
def test_trained_models(opened, tmp_path, problem):
    model = Controller.load(discovered(problem))
    model.export(tmp_path / "w")  # which keeps its dictionary
    check_walk(opened(EDGES, weights=tmp_path / "w", raw_rewards=True), model, TREE)


@pytest.mark.parametrize("is_trained", [False, True])
def test_explore(opened, is_trained):
    model = Controller.load(discovered("implicit")) if is_trained else explorer.controller()
    bound, most = model.format.reward_bound, model.format.branching

    def front_end(_, node, phase):
        children = sorted(TREE.children(node))
        if phase > len(children):
            return None
        rank = TREE.children(node).index(children[phase - 1])
        return Proposal([], children[phase - 1], bound - 2 * bound * rank / (most - 1))

    page = opened(
        "n1",
        lambda name: [child for parent, child, _ in EDGES if parent == name],
        score=lambda name: TREE.reward(int(name[1:])),
        search=explore,
        weights=model,
    )
    check_walk(page, model, ImplicitTree(front_end, []))


def test_the_language_model(opened):
    model = Controller.load(REFERENCE / "seed-0/llama-dfs.safetensors")
    tree = Tree(TREE.parents, [0, 0, 7, 4, 2, 5, 1, 8])
    edges = [(parent, child, int(tree.reward(int(child[1:])))) for parent, child, _ in EDGES]
    shown = opened(edges, weights=model, raw_rewards=True).evaluate(SHOWN)
    trace = model.inspect(tree, step=len(shown) - 1)
    attention = np.stack([trace.attention(head)[:, :-1] for head in model.network.heads], axis=1)
    walk = [0, *model.run(tree).walk]
    assert len(shown) == len(walk) - 1
    for step, heads in enumerate(shown):
        tokens = [Token(False, node) for node in range(1, 9)]
        tokens += [Token(True, node) for node in walk[: step + 1]]
        for (_, lines), row in zip(heads, attention[step], strict=True):
            check(lines, tokens, {len(tokens) - 1: np.pad(row, (0, step + 1))}, has_one_query=True)
