"""What went wrong in a walk, in the user's own names."""

from collections.abc import Callable, Iterator

from innersearch.models.rollout import Rollout
from innersearch.tokens.format import Step


def faults(run: Rollout, name: Callable[[int], str]) -> Iterator[str]:
    """Yield a sentence on the run's first wrong step, and one if the run was cut off.

    `name` gives a node's name. Steps are counted as in the walk, so those that only note a
    candidate of a generated tree are left out.
    """

    def move(step: Step | None) -> str:
        if candidate := getattr(step, "child", None):
            return f"notes the candidate {name(candidate)}"
        return f"goes to {name(step.visit)}" if step and step.visit else "stops"

    if wrong := run.first_wrong:
        went = move(wrong.predicted)
        wanted = move(wrong.expected)
        if went == wanted:
            parents = {getattr(step, "parent", None) for step in (wrong.predicted, wrong.expected)}
            went += " but names the wrong parent" if len(parents) > 1 else " but with a wrong flag"
        number = sum(step.visit is not None for step in run.steps[: wrong.number])
        yield f"At step {number} the model {went}, where the teacher {wanted}."
    if not run.finished:
        yield "The walk was cut off, since it did not end."
