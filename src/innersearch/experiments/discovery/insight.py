"""What each trained model's heads read, and how much harm its weights can take.

Each stands beside the construction for the same search and the same trees.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from innersearch.constructions.catalogue import UNMASKED
from innersearch.controller.controller import Controller
from innersearch.controller.tied import TiedController
from innersearch.evaluation.evaluate import evaluate
from innersearch.experiments.discovery.evaluate import NARROW, NARROW_GAP, Row
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.tokens.explicit import TreeFormat
from innersearch.tokens.problems import problem_named

NODES = 12
TREES_IN_A_DRAW = 20
NOISES = [0.003, 0.01, 0.03, 0.1, 0.3]
BITS = [3, 4, 6, 8, 12, 16]


class Models(NamedTuple):
    weights: list[Path]


class Tables(NamedTuple):
    heads: Path
    robustness: Path


def beside_its_construction(path: Path) -> dict[str, Controller]:
    """Return the trained model in a file, and the construction for the same search."""
    trained = TiedController.open(path)
    construction = UNMASKED[trained.format.name](**trained.format.arguments())
    policy = replace(construction, reward_gap=NARROW_GAP)
    # Its outputs are rounded as a trained model's are, or the comparison would be unfair.
    rounded = replace(policy.weights(), needs_projector=True)
    return {"construction": Controller(policy, weights=rounded), "trained": trained}


def robustness(controller: Controller, trees: int, seed: int) -> Iterator[dict[str, Any]]:
    """Yield the share of exact walks for each amount of noise, and for each number of bits.

    The noise on the weights is drawn anew for every `TREES_IN_A_DRAW` trees.
    """
    rng = stream(seed, "discovery", "robustness")
    siblings_only = problem_named(controller.format.name).siblings_only
    drawn = Row(NARROW, NODES, trees).draw(rng, siblings_only)
    batches = [drawn[start : start + TREES_IN_A_DRAW] for start in range(0, trees, TREES_IN_A_DRAW)]
    for noise in NOISES:
        noisy = (controller.perturbed(noise, seed=int(rng.integers(2**32))) for _ in batches)
        failures = sum(len(evaluate(*each).failures) for each in zip(noisy, batches, strict=True))
        yield {"change": "noise", "amount": noise, "walk_success": 1 - failures / trees}
    for bits in BITS:
        exact = evaluate(controller.perturbed(bits=bits), drawn).exact
        yield {"change": "bits", "amount": bits, "walk_success": exact}


def insight_tables(seed: int, settings: Settings, inputs: Models, outputs: Tables) -> None:
    """Write what each model's heads read, and how it bears noise and rounding."""
    heads = []
    rows = []
    trees = settings.discovery.trees
    for path in progress(inputs.weights, "models"):
        for model, controller in beside_its_construction(path).items():
            names = {"problem": controller.format.name, "model": model}
            last_layer = controller.weights.layers[-1]
            for row in controller.explain().to_dict("records"):
                heads.append(names | row | {"in_last_layer": int(row["head"] in last_layer)})
            if isinstance(controller.format, TreeFormat):
                found = robustness(controller, trees, seed)
                rows += [names | row | {"trees": trees} for row in found]
    write_table(outputs.heads, pd.DataFrame(heads))
    write_table(outputs.robustness, pd.DataFrame(rows))
