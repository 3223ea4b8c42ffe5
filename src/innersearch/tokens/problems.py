"""One record for each problem that a model can be trained on. It knows no construction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from innersearch.errors import InputError, shown
from innersearch.tokens.explicit import (
    CUSTOM,
    BestFirstFormat,
    CustomFormat,
    DfsFormat,
    GreedyFormat,
    TreeFormat,
)
from innersearch.tokens.format import TokenFormat
from innersearch.tokens.generated import GeneratedFormat
from innersearch.trees.teachers import Teacher, example_walks, require_same_teacher
from innersearch.trees.tree import Tree


class InThePaper(NamedTuple):
    numeral: str
    width: tuple[int, int]  # p as a multiple of d plus a constant, beside C
    rate_power: int  # of the magnitude, in section 4.2's rate
    control: list[str]  # section 5's discrete blocks, or their like
    in_section_5: bool = True


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The defaults suit a search on Problem II's tokens of which nothing is known."""

    format: type[TokenFormat]
    layers: int = 2  # K
    heads: int = 3  # J
    first_heads: int | None = None  # in the first layer, if it has fewer than J
    pooled: int = 4  # units that sum over the coordinates; the prover cannot follow any
    sharpening: float = 2  # the factor on all scores of the polished model
    max_children: int = 8  # in training, as is the next
    least_gap: float = 0.015
    patience: int = 6  # rounds in which an attempt must find the search
    found: float = 0.5  # the share of the validation trees at which it has done so
    converged: float = 0.97  # and at which it passes
    steps: int = 12_000  # that `learn` may spend, unless it is told otherwise
    polish_steps: int = 2000  # in one round
    has_wide_rows: bool = False  # whether `discovery` tests it on wide families
    fixed: Mapping[str, Any] = field(default_factory=dict)  # further arguments of the format
    paper: InThePaper | None = None

    @property
    def name(self) -> str:
        return self.format.name

    @property
    def title(self) -> str:
        return f"Problem {self.paper.numeral}" if self.paper else self.name.capitalize()

    @property
    def siblings_only(self) -> bool:
        """Whether a reward competes with those of its siblings alone."""
        return not self.format.compares_all_nodes

    def tokens(self, nodes: int, dimension: int, **bounds: float) -> TokenFormat:
        return self.format(nodes=nodes, dimension=dimension, **self.fixed, **bounds)

    @property
    def jumps(self) -> bool:
        """Whether the teacher is known to move to nodes that are no neighbours."""
        return self.format is BestFirstFormat

    def walk(self, tree: Tree) -> list[int]:
        """The teacher's."""
        tokens = self.tokens(int(tree.nodes.max()), dimension=1)
        return [step.visit for step in tokens.teacher(tokens.usual_instance(tree)) if step.visit]

    def require_no_tie(self, tree: Tree) -> None:
        """Our teachers would call one of two equally good orders wrong."""
        gap = self.format.gap_of(tree) if issubclass(self.format, TreeFormat) else tree.reward_gap
        if self.name != CUSTOM and gap == 0:
            rivals = "siblings'" if self.siblings_only else "nodes'"
            raise InputError(
                f"two {rivals} rewards differ by 0, so {self.name} search has no one right order"
            )

    def with_examples(self, trees: list[Tree]) -> Self:
        """For a user's teacher."""
        examples = example_walks(self.fixed["taught_by"], trees)
        return replace(self, fixed={**self.fixed, "examples": examples})


PROBLEMS = [
    Problem(
        format=GreedyFormat,
        layers=1,
        heads=1,
        steps=6000,
        polish_steps=1000,
        paper=InThePaper("I", width=(4, 2), rate_power=6, control=["child"]),
    ),
    Problem(
        format=DfsFormat,
        first_heads=1,
        patience=3,
        has_wide_rows=True,
        paper=InThePaper(
            "II", width=(4, 6), rate_power=8, control=["parent", "current", "is_memory", "is_state"]
        ),
    ),
    Problem(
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
    Problem(format=BestFirstFormat, steps=20_000),
]
PAPER = {problem.name: problem.paper for problem in PROBLEMS if problem.paper}


def problem_named(name: str) -> Problem:
    known = {problem.name: problem for problem in PROBLEMS}
    if name not in known:
        raise InputError(f"there is no problem {shown(name)}; there are {', '.join(known)}")
    return known[name]


def problem_taught_by(teacher: str | Teacher) -> Problem:
    """A user's teacher: the name of one of ours, or a function."""
    if isinstance(teacher, str):
        return problem_named(teacher)
    if not callable(teacher) or isinstance(teacher, type):
        raise InputError(
            'the teacher must be a name such as "dfs", or a function from a Tree to the nodes of '
            f"its walk, not {shown(teacher)}"
        )
    return Problem(format=CustomFormat, fixed={"taught_by": teacher})


def stored_problem(name: str, teacher: Teacher | None, examples: str) -> Problem:
    """The one that a file names. No file holds code, so a user's teacher has to be given again."""
    if name != CUSTOM:
        return problem_named(name)
    if teacher:
        require_same_teacher(teacher, examples)
    return Problem(format=CustomFormat, fixed={"taught_by": teacher, "examples": examples})
