"""`innersearch.solve`: search a user's tree with a Transformer's weights."""

import difflib
import unicodedata
import weakref
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from innersearch.apps import walk_page
from innersearch.apps.construction import constructed_for
from innersearch.apps.outcome import faults
from innersearch.apps.recorder import Recorder
from innersearch.controller.controller import Controller
from innersearch.errors import InputError, require_booleans, require_hashable, shown
from innersearch.models.model import WITHIN_THE_PROOF, Model, Setup
from innersearch.models.rollout import Decode, Rollout, rollout
from innersearch.plumbing.files import as_path, write_whole
from innersearch.readers.named import NamedTree
from innersearch.readers.reader import blaming, read_tree
from innersearch.trees.specs import CUSTOM


@dataclass(frozen=True)
class Solution:
    """The result of `solve`: the model's walk in the user's own names, and how it went."""

    walk: list[Hashable]  # the root first, returns included
    matches_teacher: bool
    reached_goal: bool | None  # None without a goal
    notes: list[str]  # what was done to the input, and any warnings
    labels: dict[Hashable, str] = field(repr=False)

    def __repr__(self) -> str:
        return (
            f"Solution(walk={shown(self.walk)}, matches_teacher={self.matches_teacher}, "
            f"reached_goal={self.reached_goal}, notes={self.notes})"
        )

    def _repr_html_(self) -> str | None:
        """Return the walk's page for a notebook, or None if its search was not kept.

        The walk is run again for the page, so that only a notebook pays for that.
        """
        search = _SEARCHES.get(id(self))
        return walk_page.in_a_notebook(search.with_page()[1]) if search else None


class _Search(NamedTuple):
    """All that is needed to run a model on a user's tree, and to show its walk."""

    named: NamedTree
    setup: Setup
    target: int | None
    title: str

    def run(self, decode: Decode) -> Rollout:
        """Run the model until it stops, or reaches the target."""
        model = self.setup.model
        return rollout(
            model.format,
            model.dictionary,
            decode,
            self.setup.tree,
            project=model.needs_projector,
            until=lambda step: self.target is not None and step.visit == self.target,
        )

    def with_page(self) -> tuple[Rollout, str]:
        """Run the model with a recorder, and return the run and its page's HTML."""
        setup = self.setup
        recorder = Recorder(setup.model, setup.over_tree)
        run = self.run(recorder)
        is_proved = WITHIN_THE_PROOF in setup.notes
        about = walk_page.About(
            self.title,
            walk_page.origin(setup.model, is_proved),
            setup.description,
            self.target,
            setup.over_tree,
            has_users_teacher=setup.model.format.name == CUSTOM,
        )
        if setup.text:
            # At the target we stop the model, before it can end its text.
            has_ended = run.finished and run.walk[-1:] != [self.target]
            about = about._replace(
                text=walk_page.text_of(setup.text, setup.tree, is_proved, has_ended)
            )
            if (search := setup.text.search) and search.goals and self.target is None:
                last = search(setup.tree)[-1]
                is_goal = setup.tree.reward(last) in search.goals
                about = about._replace(goal=last if is_goal else None, has_goal_test=True)
        nodes = walk_page.tree_nodes(self.named, setup.over_tree)
        return run, walk_page.page_text(about, nodes, recorder, run)


# The search behind each live solution, by the solution's id. It is kept here so that a solution
# stays plain data, which can be copied or stored.
_SEARCHES: dict[int, _Search] = {}


def solve(
    source: Any,
    *,
    policy: str | None = None,
    causal: bool = False,
    goal: Hashable | None = None,
    raw_rewards: bool = False,
    weights: str | Path | Model | None = None,
    html: str | Path | None = None,
    reward: str | None = None,
) -> Solution:
    """Search a file, edges, a DataFrame, a networkx graph or a `Tree` with a Transformer's weights.

    `policy` is "dfs", "greedy" or "best-first". By default it is that of `weights`, or else "dfs".
    `weights` is a file or a controller. `reward` names the field that holds the rewards.
    """
    require_booleans(causal=causal, raw_rewards=raw_rewards)
    page = walk_page.check_place(html)
    path = None if weights is None or isinstance(weights, Model) else as_path(weights, "weights")
    named = read_tree(source, reward)
    given = Controller.load(path) if path else weights
    with blaming(source):
        target = _goal_node(named, goal)
        if page and len(named.edges) > walk_page.MAX_PAGE_NODES:
            raise InputError(
                f"a page shows at most {walk_page.MAX_PAGE_NODES:,} nodes, not {len(named.edges):,}"
            )
        if isinstance(given, Model):
            setup = given.setup_for(named, raw_rewards, name=str(path or "the controller"))
        else:
            setup = constructed_for(named, policy or "dfs", causal, raw_rewards)
    model = setup.model
    if policy not in (None, model.format.name) or (causal and not model.format.causal):
        raise InputError(
            f"{path or '`weights`'} holds a {setup.description}; its policy and mask are fixed"
        )

    title = Path(source).name if isinstance(source, str | Path) else "A tree"
    search = _Search(named, setup, target, title)
    if page:
        run, text = search.with_page()
        write_whole(page, text)
    else:
        run = search.run(model.decoder())
    reached = None if target is None else run.walk[-1:] == [target]
    notes = named.all_notes(setup.over_tree, ranked=setup.is_ranked and not raw_rewards)
    notes += [*setup.notes, *faults(run, lambda node: repr(named.name(node)))]
    if reached is False:
        notes.append(f"The walk did not reach {goal!r}.")
    labels = {edge.child: edge.label for edge in named.edges if edge.label}
    solution = Solution([named.name(node) for node in run.walk], run.exact, reached, notes, labels)
    if len(named.edges) <= walk_page.MAX_NOTEBOOK_NODES:
        _SEARCHES[id(solution)] = search
        weakref.finalize(solution, _SEARCHES.pop, id(solution))
    return solution


def _goal_node(named: NamedTree, goal: Hashable | None) -> int | None:
    """Return the number of the node that has this name or label, or None without a goal."""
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
