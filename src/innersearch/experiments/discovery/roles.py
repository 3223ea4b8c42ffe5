"""The table of the tied models' heads, beside the paper's roles."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from innersearch.controller.controller import Controller
from innersearch.controller.opening import open_trained
from innersearch.evaluation.roles import FAILURES, Case, attention_on_roles, failure
from innersearch.experiments.discovery.evaluate import NARROW, NARROW_GAP, Row
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.trees.tree import Tree

NODES, MAX_TREES = 20, 18


def outcomes(controller: Controller, tree: Tree, instance: Any) -> Iterator[str | None]:
    """For each teacher-forced step, None or the role that it fails in."""
    problem, dictionary = controller.format, controller.dictionary
    tokens, first = problem.teacher_forced(instance, dictionary)
    start, *steps = problem.teacher(instance)
    walk = [start.visit]
    for token, expected in zip(controller.engine.predict(tokens[:-1], first), steps, strict=True):
        predicted = problem.decode(token, dictionary)
        if predicted == expected:
            yield None
        elif expected.visit is None:
            yield "generate"
        elif predicted.visit is None:
            yield "route"
        else:
            yield failure(tree, walk, predicted.visit, expected.visit)
        if expected.visit is not None:
            walk.append(expected.visit)


def roles(controller: Controller, cases: list[Case]) -> pd.DataFrame:
    rows = [
        ("attention", *key, mass) for key, mass in attention_on_roles(controller, cases).items()
    ]
    for head in progress(list(controller.weights.heads), "roles"):
        ablated = controller.without(head)
        failed = [each for case in cases for each in outcomes(ablated, *case)]
        rows += [
            ("ablation", head, role, failed.count(role) / len(failed))
            for role in ["generate", *FAILURES]
        ]
    table = pd.DataFrame(rows, columns=["evidence", "head", "role", "value"]).round(4)
    return table.sort_values(["evidence", "head", "role"])


def roles_part(seed: int, settings: Settings, inputs: WeightsFile, outputs: TableFile) -> None:
    row = Row(NARROW, NODES, min(settings.discovery.trees, MAX_TREES))
    controller = Controller(
        *open_trained(inputs.weights).expanded(nodes=NODES, reward_gap=NARROW_GAP)
    )
    problem = controller.format.name
    rng = stream(seed, "discovery", "roles", problem)
    cases = [(tree, controller.format.instance_for(tree, rng)) for tree in row.draw(rng)]
    table = roles(controller, cases)
    table.insert(0, "problem", problem)
    write_table(outputs.table, table)
