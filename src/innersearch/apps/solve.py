"""`innersearch.solve`."""

import difflib
import unicodedata
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from innersearch.apps import setups, walk_page
from innersearch.apps.outcome import faults
from innersearch.apps.recorder import Recorder
from innersearch.controller.controller import Controller
from innersearch.controller.opening import open_weights
from innersearch.controller.rollout import Decode, Rollout, rollout
from innersearch.controller.walker import Parts, Walker
from innersearch.errors import InputError, require_booleans, require_hashable, shown
from innersearch.plumbing.files import as_path, write_whole
from innersearch.readers.named import NamedTree
from innersearch.readers.reader import blaming, read_tree
from innersearch.tokens.explicit import CUSTOM

MAX_TRAINED_NODES = 4096


@dataclass(frozen=True)
class Solution:
    walk: list[Hashable]  # the root first, returns included
    matches_teacher: bool
    reached_goal: bool | None  # None without a goal
    notes: list[str]  # what was done to the input, and any warnings
    labels: dict[Hashable, str] = field(repr=False)

    def __repr__(self) -> str:
        walk, teacher, goal = shown(self.walk), self.matches_teacher, self.reached_goal
        return (
            f"Solution(walk={walk}, matches_teacher={teacher}, reached_goal={goal}, "
            f"notes={self.notes})"
        )

    def _repr_html_(self) -> str | None:
        """The walk is run again for its page, so that only a notebook pays for that."""
        search = _SEARCHES.get(id(self))
        return walk_page.in_a_notebook(search.with_page()[1]) if search else None


class _Search(NamedTuple):
    named: NamedTree
    setup: setups.Setup
    target: int | None
    title: str

    def run(self, decode: Decode) -> Rollout:
        walker = self.setup.walker
        return rollout(
            walker.format,
            walker.dictionary,
            decode,
            self.setup.tree,
            project=walker.needs_projector,
            until=lambda step: self.target is not None and step.visit == self.target,
        )

    def with_page(self) -> tuple[Rollout, str]:
        setup, recorder = self.setup, Recorder(self.setup.walker, self.setup.over_tree)
        run = self.run(recorder)
        about = walk_page.About(
            self.title,
            walk_page.origin(setup.walker, is_proved=setups.WITHIN_THE_PROOF in setup.warnings),
            setup.description,
            self.target,
            setup.over_tree,
            has_users_teacher=setup.walker.format.name == CUSTOM,
        )
        nodes = walk_page.tree_nodes(self.named, setup.over_tree)
        return run, walk_page.page_text(about, nodes, recorder, run)


# Behind each live solution, by its id. A solution itself stays plain data, to be copied or stored.
_SEARCHES: dict[int, _Search] = {}


def solve(
    source: Any,
    *,
    policy: str | None = None,
    causal: bool = False,
    goal: Hashable | None = None,
    raw_rewards: bool = False,
    weights: str | Path | Walker | None = None,
    html: str | Path | None = None,
    reward: str | None = None,
) -> Solution:
    """Search a file, edges, a DataFrame, a networkx graph or a `Tree` with a Transformer's weights.

    `policy` is "dfs", "greedy" or "best-first". By default it is that of `weights`, or else "dfs".
    `weights` is a file or a controller. `reward` names the field that holds the rewards.
    """
    require_booleans(causal=causal, raw_rewards=raw_rewards)
    page = walk_page.check_place(html)
    is_given = isinstance(weights, Walker)
    path = None if weights is None or is_given else as_path(weights, "weights")
    named = read_tree(source, reward)
    stored = open_weights(path, max_nodes=MAX_TRAINED_NODES) if path else None
    with blaming(source):
        target = _goal_node(named, goal)
        if page and len(named.edges) > walk_page.MAX_PAGE_NODES:
            raise InputError(
                f"a page shows at most {walk_page.MAX_PAGE_NODES:,} nodes, not {len(named.edges):,}"
            )
        if isinstance(weights, Walker):
            setup = setups.given(named, weights, raw_rewards)
        elif path is None or stored is None:
            setup = setups.constructed(named, policy or "dfs", causal, raw_rewards)
        elif isinstance(stored, Parts):
            setup = setups.bounded(named, Controller(*stored), str(path), raw_rewards)
        else:
            setup = setups.trained(named, stored, raw_rewards)
    walker, over_tree = setup.walker, setup.over_tree
    if policy not in (None, walker.format.name) or (causal and not walker.format.causal):
        raise InputError(
            f"{path or '`weights`'} holds a {setup.description}; its policy and mask are fixed"
        )

    title = Path(source).name if isinstance(source, str | Path) else "A tree"
    search = _Search(named, setup, target, title)
    if page:
        run, text = search.with_page()
        write_whole(page, text)
    else:
        run = search.run(walker.decoder())
    reached = None if target is None else run.walk[-1:] == [target]
    notes = named.all_notes(over_tree, ranked=setup.is_ranked and not raw_rewards)
    notes += [*setup.warnings, *faults(run, lambda node: repr(named.name(node)))]
    if reached is False:
        notes.append(f"The walk did not reach {goal!r}.")
    labels = {edge.child: edge.label for edge in named.edges if edge.label}
    solution = Solution([named.name(node) for node in run.walk], run.exact, reached, notes, labels)
    if len(named.edges) <= walk_page.MAX_NOTEBOOK_NODES:
        _SEARCHES[id(solution)] = search
        weakref.finalize(solution, _SEARCHES.pop, id(solution))
    return solution


def _goal_node(named: NamedTree, goal: Hashable | None) -> int | None:
    require_hashable(goal, "the goal")
    if goal is None or goal in named.number:
        return named.number.get(goal)
    if isinstance(goal, str) and (composed := unicodedata.normalize("NFC", goal)) in named.number:
        return named.number[composed]
    labelled = [edge.child for edge in named.edges if edge.label and edge.label == goal]
    if len(labelled) > 1:
        raise InputError(
            f"the goal {goal!r} is the label of {labelled[0]!r} and {labelled[1]!r}; name one node"
        )
    if labelled:
        return named.number[labelled[0]]
    names = {str(name): name for name in islice(named.number, 5000)}
    near = difflib.get_close_matches(str(goal), names, n=1)
    hint = f"; did you mean {names[near[0]]!r}?" if near else ""
    raise InputError(f"the goal {goal!r} is not a node{hint}")
