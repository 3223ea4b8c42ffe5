"""Look for a contradiction between the prover and real walks. Exit 1 if there is one.

`noise` disturbs a proved model's tied weights, and looks for a failure wherever the proof holds.
`walks` runs the model in closed loop on small worst-case trees, and on a few of 2,000 nodes.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from innersearch import find_failure, prove, random_trees
from innersearch.controller.controller import LOADED_NODES, controller_of
from innersearch.controller.opening import open_trained
from innersearch.controller.trained import Trained
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.sampling import TreeClass, renamed

LEAST_NOISE, MOST_NOISE = 0.02, 0.5  # relative to each weight
MOST_SMALL_NODES, LARGE_NODES, LARGE_TREES = 6, 2000, 2


def noise(trained: Trained, count: int) -> bool:
    intact, outcomes = controller_of(trained), Counter[str]()
    for seed, size in enumerate(np.geomspace(LEAST_NOISE, MOST_NOISE, count)):
        controller = intact.perturbed(noise=size, seed=seed)
        proof = prove(controller)
        if proof.holds:
            outcome = "proved, BUT IT FAILS" if find_failure(controller) else "proved"
        else:
            is_by_margin = (proof.cases["margin"] < proof.cases["needed"]).any()
            outcome = "rejected by a margin" if is_by_margin else "out of reach"
        outcomes[outcome] += 1
        print(f"noise {size:.4f}: {outcome}", flush=True)
    print(dict(outcomes))
    return "proved, BUT IT FAILS" not in outcomes


def walks(trained: Trained, count: int) -> bool:
    kind, errors = TreeClass(children=MOST_SMALL_NODES, gap=0.1), 0
    for dtype in ("float64", "float32"):
        controller, rng = controller_of(trained, dtype), stream(0, "walks", dtype)
        for tree in random_trees(LARGE_TREES, LARGE_NODES):
            errors += not controller.run(tree).exact
        for index in progress(range(count), dtype):
            draw = kind.extreme if index % 2 else kind.crowded
            tree = draw(int(rng.integers(2, MOST_SMALL_NODES + 1)), rng)
            errors += not controller.run(renamed(tree, LOADED_NODES, rng)).exact
        walked = f"{count:,} small trees and {LARGE_TREES} large ones"
        print(f"{dtype}: {walked}; {errors} errors so far", flush=True)
    return not errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["noise", "walks"])
    parser.add_argument("count", type=int, help="of models, or of small trees for each type")
    parser.add_argument("file", type=Path, help="a proved model")
    options = parser.parse_args()
    check = noise if options.check == "noise" else walks
    return int(not check(open_trained(options.file, max_nodes=LOADED_NODES), options.count))


if __name__ == "__main__":
    sys.exit(main())
