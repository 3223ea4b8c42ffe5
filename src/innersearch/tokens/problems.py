"""For each search, the tokens and the sizes with which a model of the paper's class learns it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from innersearch.tokens.explicit import DfsFormat, GreedyFormat, TaughtFormat
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.trees.specs import BEST_FIRST, DFS, GREEDY, IMPLICIT, SearchSpec, search_named


class InThePaper(NamedTuple):
    """What the paper states about one of its three problems."""

    numeral: str
    width: tuple[int, int]  # (a, b), where p = a·d + b, plus C in Problem III
    rate_power: int  # the power of the magnitude in section 4.2's rate
    control: list[str]  # the registers that are section 5's discrete blocks, or play their part
    in_section_5: bool = True  # whether section 5 covers the problem


@dataclass(frozen=True, kw_only=True)
class Problem:
    """How a search is learnt. The defaults suit a search of which nothing is known."""

    search: SearchSpec
    format: type[TokenFormat] = TaughtFormat
    layers: int = 2  # K
    heads: int = 3  # J
    first_heads: int | None = None  # in the first layer, if it has fewer than J
    pooled: int = 4  # units that sum over the coordinates; the prover cannot follow any
    sharpening: float = 2  # the factor on all scores of the polished model
    max_children: int = 8  # of a node in a training tree
    least_gap: float = 0.015  # between competing rewards in a training tree
    patience: int = 6  # rounds in which an attempt must find the search
    found: float = 0.5  # the share of the validation trees at which it has done so
    converged: float = 0.97  # the share at which it passes
    steps: int = 12_000  # that `learn` may spend, unless it is told otherwise
    polish_steps: int = 2000  # in one round
    has_wide_rows: bool = False  # whether `discovery` tests it on wide families
    fixed: Mapping[str, Any] = field(default_factory=dict)  # further arguments of the format
    paper: InThePaper | None = None

    @property
    def name(self) -> str:
        return self.search.name

    @property
    def title(self) -> str:
        return f"Problem {self.paper.numeral}" if self.paper else self.name.capitalize()

    @property
    def siblings_only(self) -> bool:
        """Whether a reward competes with those of its siblings alone."""
        return not self.search.compares_all_nodes

    def tokens(self, nodes: int, dimension: int, **bounds: Any) -> TokenFormat:
        """Return the token format for these sizes and bounds."""
        arguments = {**self.fixed, **bounds}
        if self.format is TaughtFormat:
            arguments["search"] = self.search
        return self.format(nodes=nodes, dimension=dimension, **arguments)


PROBLEMS = [
    Problem(
        search=GREEDY,
        format=GreedyFormat,
        layers=1,
        heads=1,
        steps=6000,
        polish_steps=1000,
        paper=InThePaper("I", width=(4, 2), rate_power=6, control=["child"]),
    ),
    Problem(
        search=DFS,
        format=DfsFormat,
        first_heads=1,
        patience=3,
        has_wide_rows=True,
        paper=InThePaper(
            "II", width=(4, 6), rate_power=8, control=["parent", "current", "is_memory", "is_state"]
        ),
    ),
    Problem(
        search=IMPLICIT,
        format=GeneratedFormat,
        first_heads=1,
        max_children=4,
        least_gap=0.05,
        patience=4,
        converged=1,
        steps=24_000,
        polish_steps=1000,
        # Thoughts have a norm of up to 1 in training, and a trained model blurs them.
        fixed={"branching": 4, "thought_bound": 2},
        paper=InThePaper(
            "III",
            width=(12, 9),
            rate_power=8,
            control=["parent", "current", "child", "phase", "returning", "one"],
            in_section_5=False,
        ),
    ),
    Problem(search=BEST_FIRST, steps=20_000),
]
PAPER = {problem.name: problem.paper for problem in PROBLEMS if problem.paper}


def problem_for(search: SearchSpec) -> Problem:
    """Return the record that was tuned for a search, or else the defaults."""
    tuned = {problem.name: problem for problem in PROBLEMS}
    return tuned.get(search.name, Problem(search=search))


def problem_named(name: str) -> Problem:
    """Return the record for one of our searches."""
    return problem_for(search_named(name))
