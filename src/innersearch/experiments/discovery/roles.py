"""Each learned head beside the paper's: where it attends, and which steps fail without it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from innersearch.experiments.claims.constructions.oracles import wanted_sources
from innersearch.experiments.discovery.evaluate import NARROW, Row
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.learning.tied import problems
from innersearch.model.trace import Trace
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.problems.controller import Controller
from innersearch.problems.formats.format import Step
from innersearch.results.tables import write_table
from innersearch.search.trees import Tree
from innersearch.solving.learned import expanded, load_tied

NODES, MAX_TREES = 20, 18
FAILURES = ["generate", "visited", "route", "forward", "backtrack"]
Case = tuple[Tree, Any]  # a tree, and what the model is given for it


def attention(controller: Controller, cases: list[Case]) -> dict[tuple[str, str], float]:
    """By head and role, the mean attention on the role's sources, wherever there are any."""
    masses, model = defaultdict(list), controller.weights
    for case in cases:
        for prefix, wanted in wanted_sources(controller.policy, controller.dictionary, *case):
            trace = Trace(model, prefix)
            for head in model.heads:
                weights = trace.attention(head)
                for role, query, sources in wanted:
                    # Of the last layer, only the last token's output is read.
                    is_read = query == -1 or head not in model.layers[-1]
                    if is_read and sources.any() and role != "select":  # which equals `forward`
                        masses[head, role].append(weights[query] @ sources)
    return {key: float(np.mean(values)) for key, values in masses.items()}


def failure(tree: Tree, walk: list[int], predicted: Step, expected: Step) -> str:
    """The role that a wrong step fails in. `walk` is the teacher's, up to that step."""
    if expected.visit is None or predicted.visit is None:
        return "generate" if expected.visit is None else "route"
    parent = tree.parent(walk[-1])
    if predicted.visit in walk and predicted.visit in tree.children(walk[-1]):
        return "visited"
    if (predicted.visit == parent) != (expected.visit == parent):
        return "route"
    return "backtrack" if expected.visit == parent else "forward"


def outcomes(controller: Controller, tree: Tree, instance: Any) -> Iterator[str | None]:
    """For each teacher-forced step, None or the role that it fails in."""
    problem, dictionary = controller.policy, controller.dictionary
    tokens, first = problem.teacher_forced(instance, dictionary)
    start, *steps = problem.teacher(instance)
    walk = [start.visit]
    for token, expected in zip(controller.engine.predict(tokens[:-1], first), steps, strict=True):
        predicted = problem.decode(token, dictionary)
        yield None if predicted == expected else failure(tree, walk, predicted, expected)
        if expected.visit:
            walk.append(expected.visit)


def roles(controller: Controller, cases: list[Case]) -> pd.DataFrame:
    rows = [("attention", *key, mass) for key, mass in attention(controller, cases).items()]
    for head in progress(list(controller.weights.heads), "roles"):
        ablated = controller.without(head)
        failed = [each for case in cases for each in outcomes(ablated, *case)]
        rows += [("ablation", head, role, failed.count(role) / len(failed)) for role in FAILURES]
    table = pd.DataFrame(rows, columns=["evidence", "head", "role", "value"]).round(4)
    return table.sort_values(["evidence", "head", "role"])


def roles_part(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    model, problem = load_tied(inputs.weights)
    row = Row(NARROW, NODES, min(settings.discovery.trees, MAX_TREES))
    controller = expanded(model, problem, NODES, 1, row.gap)
    rng = stream(seed, "discovery", "roles", problem)
    cases = [(tree, problems.instance(controller.policy, tree, rng)) for tree in row.draw(rng)]
    table = roles(controller, cases)
    table.insert(0, "problem", problem)
    write_table(outputs.table, table)
