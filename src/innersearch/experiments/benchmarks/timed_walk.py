"""One timed walk, in a process of its own: `python -m … EVALUATOR NODES WEIGHTS` prints JSON."""

import json
import re
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from innersearch.apps import explore
from innersearch.constructions.causal import CausalDfs
from innersearch.constructions.dfs import Dfs
from innersearch.controller.controller import Controller
from innersearch.models.rollout import rollout
from innersearch.plumbing.randomness import stream
from innersearch.transformer.engine import Decoder
from innersearch.trees.tree import Tree, complete_parents, sibling_ranks

DIMENSION = 64
BRANCHING = 4
Result = TypeVar("Result")


def benchmark_tree(nodes: int) -> Tree:
    """Return the first nodes of the complete 4-ary tree, with centred sibling ranks as rewards."""
    parents = complete_parents(nodes, BRANCHING)
    ranks = sibling_ranks(parents, stream(0, "benchmarks", nodes).random(nodes))
    return Tree(parents, ranks - (BRANCHING - 1) / 2)


def fastest(work: Callable[[], Result], seconds: float) -> tuple[float, Result]:
    """Repeat the work for about `seconds`, and return its best time and its last result."""
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def set_up(evaluator: str, tree: Tree, weights: Path) -> Controller:
    """Return the controller that this evaluator is timed with, sized for the tree."""
    if evaluator == "trained":
        from innersearch.controller.tied import TiedController  # the others are timed without torch

        trained = TiedController.open(weights)
        parts = trained.expanded(nodes=len(tree), reward_bound=tree.reward_bound)
        return Controller(*parts, np.float32)
    kind = CausalDfs if evaluator == "causal" else Dfs
    policy = kind(
        nodes=len(tree), dimension=DIMENSION, reward_bound=tree.reward_bound, reward_gap=1
    )
    return Controller(policy, dtype=np.float32)


def measure_explore(nodes: int) -> dict[str, float]:
    """Time `explore` on the benchmark's tree, which it discovers one family at a time."""
    tree = benchmark_tree(nodes)
    idle = peak_megabytes()
    start = time.perf_counter()
    explore.explore(tree.root, lambda _: [])
    row = {"set_up_seconds": time.perf_counter() - start}
    row["seconds"], search = fastest(
        lambda: explore.explore(tree.root, tree.children, max_nodes=nodes), min(nodes / 16, 5)
    )
    row["exact"] = int(search.matches_teacher and len(search.walk) == 2 * nodes - 1)
    return row | {"peak_mb": peak_megabytes(), "growth_mb": peak_megabytes() - idle}


def measure(evaluator: str, nodes: int, weights: Path) -> dict[str, float]:
    """Return one evaluator's time, memory and exactness on a tree of that size."""
    if evaluator == "explore":
        return measure_explore(nodes)
    if evaluator in ("dense", "trained"):
        # Imported only here, since torch would inflate the other evaluators' memory.
        from innersearch.transformer.reference import Reference

    tree = benchmark_tree(nodes)
    idle = peak_megabytes()
    start = time.perf_counter()
    controller = set_up(evaluator, tree, weights)
    policy = controller.format
    model = Reference(controller.weights) if evaluator == "dense" else controller.engine
    patience = min(nodes / 16, 5)
    row = {"set_up_seconds": time.perf_counter() - start}

    if evaluator in ("dense", "prefixes"):
        tokens, first = policy.teacher_forced(tree, controller.dictionary)
        row["seconds"], predicted = fastest(lambda: model.predict(tokens[:-1], first), patience)
        row["exact"] = int(np.abs(predicted - tokens[first:]).max() < 1e-5)
    elif evaluator == "plain":
        row["seconds"], steps = fastest(lambda: list(policy.teacher(tree)), 0.05)
        row["exact"] = int(len(steps) == 2 * nodes - 1)
    else:

        def walk() -> tuple[Decoder, bool]:
            decoder = controller.engine.decoder()
            project = controller.needs_projector
            run = rollout(policy, controller.dictionary, decoder, tree, project=project)
            return decoder, run.exact

        row["seconds"], (decoder, exact) = fastest(walk, patience)
        row["exact"] = int(exact)
    row |= {"peak_mb": peak_megabytes(), "growth_mb": peak_megabytes() - idle}
    if evaluator == "causal":
        row |= _step_and_read(
            decoder, policy.encode(next(policy.teacher(tree)), controller.dictionary)
        )
    return row


def _step_and_read(decoder: Decoder, token: np.ndarray) -> dict[str, float]:
    """Time one more step with a full cache, and a matrix-vector product over each of its bands."""
    bands = decoder.cache()
    ones = [np.ones(len(band), band.dtype) for band in bands]
    read, _ = fastest(lambda: [one @ band for one, band in zip(ones, bands, strict=True)], 0.05)
    step, _ = fastest(lambda: decoder(token[None]), 0.02)
    return {
        "step_seconds": step,
        "read_seconds": read,
        "cache_mb": sum(b.nbytes for b in bands) / 1e6,
    }


def peak_megabytes() -> float:
    """Return the peak resident memory of this process so far."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, getrusage starts from the parent's size.
    status = Path("/proc/self/status").read_text()
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return kilobytes * 1024 / 1e6


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))))
