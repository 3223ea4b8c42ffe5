"""Our engine beside transformers and llama.cpp, on the same trees and one thread."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from innersearch.experiments.benchmarks.timed_walk import BRANCHING, benchmark_tree, fastest
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.language.llama.program import Program
from innersearch.language.llama.runtimes import LLAMA_CPP, LlamaCpp, Transformers
from innersearch.language.words import Language
from innersearch.tables.files import write_table
from innersearch.trees.tree import Tree

LANGUAGE = Language(nodes=2046, levels=10)
EXTRA = ("gguf", "tokenizers", "transformers")
SECONDS = 2  # the longest that one walk is repeated for

Model = Callable[[Tree], bool]  # walks a tree, and says whether it was exact


def _why_absent(runtime: str) -> str:
    """Return why a runtime cannot be timed here, or "" if it can."""
    if runtime != "engine" and not all(map(find_spec, EXTRA)):
        return "innersearch[llama] is not installed"
    if runtime == "llama.cpp" and not shutil.which(LLAMA_CPP):
        return f"{LLAMA_CPP} is not on the path"
    return ""


def _walker(runtime: str, folder: Path) -> Model:
    if runtime == "engine":
        controller = Program(LANGUAGE).controller()
        return lambda tree: controller.run(tree).exact

    from innersearch.language.llama.folder import write_checkpoint  # it needs the extra

    write_checkpoint(folder, Program(LANGUAGE), folder / "dfs.gguf")
    generate = Transformers(folder) if runtime == "transformers" else LlamaCpp(folder / "dfs.gguf")
    return lambda tree: generate(LANGUAGE.prompt(tree), 2 * len(tree)) == LANGUAGE.answer(tree)


def _rows(runtime: str, sizes: list[int], folder: Path) -> list[dict[str, Any]]:
    if reason := _why_absent(runtime):
        print(f"benchmarks: skipping {runtime}, since {reason}", file=sys.stderr)
        return [{"runtime": runtime, "nodes": nodes, "skipped": reason} for nodes in sizes]
    walk = _walker(runtime, folder)
    rows = []
    for nodes in sizes:
        print(f"benchmarks: {runtime}, {nodes:,} nodes", file=sys.stderr, flush=True)
        centred = benchmark_tree(nodes)
        tree = Tree(centred.parents, centred.rewards + (BRANCHING - 1) / 2)
        seconds, exact = fastest(partial(walk, tree), min(nodes / 16, SECONDS))
        rows.append({"runtime": runtime, "nodes": nodes, "seconds": seconds, "exact": int(exact)})
    return rows


def peers_table(settings: Settings, outputs: TableFile) -> None:
    """Write each runtime's seconds for a walk at each size, and their ratio to our engine's."""
    rows = []
    runtimes = ("engine", "llama.cpp", "transformers")
    torch.set_num_threads(1)
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        for runtime in runtimes:
            rows += _rows(runtime, settings.benchmarks.peers, Path(scratch, runtime))
    table = pd.DataFrame(rows, columns=["runtime", "nodes", "seconds", "exact", "skipped"])
    ours = table.query("runtime == 'engine'").set_index("nodes")["seconds"]
    write_table(outputs.table, table.assign(times_ours=table["seconds"] / table["nodes"].map(ours)))
