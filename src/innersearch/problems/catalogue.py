"""One record for each problem that a model can be trained on. It knows no construction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from innersearch.errors import InputError, shown
from innersearch.problems.formats.dfs import DfsFormat
from innersearch.problems.formats.format import TokenFormat
from innersearch.problems.formats.generated import GeneratedFormat
from innersearch.problems.formats.greedy import GreedyFormat


class InThePaper(NamedTuple):
    numeral: str
    width: tuple[int, int]  # p as a multiple of d plus a constant, beside C
    rate_power: int  # of the magnitude, in section 4.2's rate
    control: list[str]  # section 5's discrete blocks, or their like
    in_section_5: bool = True


@dataclass(frozen=True, kw_only=True)
class Problem:
    format: type[TokenFormat]
    layers: int  # K
    heads: int  # J
    max_children: int  # in training
    most_squeeze: float = 16  # the factor by which training may narrow a family's rewards
    sharpening: float = 2  # on the scores after training; chosen on validation trees
    has_wide_rows: bool = False  # whether `discovery` tests it on wide families
    fixed: Mapping[str, Any] = field(default_factory=dict)  # further arguments of the format
    paper: InThePaper | None = None

    @property
    def name(self) -> str:
        return self.format.name

    @property
    def title(self) -> str:
        return f"Problem {self.paper.numeral}" if self.paper else self.name.capitalize()

    def tokens(self, nodes: int, dimension: int, **bounds: float) -> TokenFormat:
        return self.format(nodes=nodes, dimension=dimension, **self.fixed, **bounds)


PROBLEMS = [
    Problem(
        format=GreedyFormat,
        layers=1,
        heads=1,
        max_children=6,
        paper=InThePaper("I", width=(4, 2), rate_power=6, control=["child"]),
    ),
    Problem(
        format=DfsFormat,
        layers=2,
        heads=3,
        max_children=11,
        has_wide_rows=True,
        paper=InThePaper(
            "II", width=(4, 6), rate_power=8, control=["parent", "current", "is_memory", "is_state"]
        ),
    ),
    Problem(
        format=GeneratedFormat,
        layers=2,
        heads=3,
        max_children=4,
        most_squeeze=4,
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
]
PAPER = {problem.name: problem.paper for problem in PROBLEMS if problem.paper}


def problem_named(name: str) -> Problem:
    known = {problem.name: problem for problem in PROBLEMS}
    if name not in known:
        raise InputError(f"there is no problem {shown(name)}; there are {', '.join(known)}")
    return known[name]
