"""Measure both compiled Llamas beside an earlier commit's: their bytes, and the time of a walk."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from earlier_commit import ROOT, checked_out

from innersearch import random_trees
from innersearch.language.llama.runtimes import LLAMA_CPP, LlamaCpp, Transformers
from innersearch.language.words import Language

LANGUAGE = Language(nodes=2046, levels=10)
STORED_MODEL = "results/reference/seed-0/llama-dfs.safetensors"


def compile_with(checkout: Path, folder: Path, is_trained: bool) -> None:
    """Compile a checkout's own stored model, or its construction, with its own code."""
    command = [sys.executable, "-m", "innersearch", "compile", str(folder)]
    command += ["--gguf", str(folder / "model.gguf")]
    command += ["--weights", str(checkout / STORED_MODEL)] if is_trained else []
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(checkout / "src")}, check=True)


def seconds_of_walk(runtime: str, folder: Path, nodes: int) -> float:
    """Return the processor time of one walk. For llama.cpp it includes loading the model."""
    (tree,) = random_trees(1, nodes, levels=LANGUAGE.levels)
    generate = LlamaCpp(folder / "model.gguf") if runtime == "llama.cpp" else Transformers(folder)

    def clock() -> float:
        return time.process_time() + os.times().children_user + os.times().children_system

    start = clock()
    if generate(LANGUAGE.prompt(tree), 2 * nodes) != LANGUAGE.answer(tree):
        sys.exit(f"The walk of {folder.name} in {runtime} is wrong.")
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the baseline, such as 951beb8")
    parser.add_argument("--nodes", type=int, default=341)
    options = parser.parse_args()
    torch.set_num_threads(1)
    runtimes = ["transformers", "llama.cpp"] if shutil.which(LLAMA_CPP) else ["transformers"]
    with checked_out(options.commit) as earlier, TemporaryDirectory() as scratch:
        for kind in ("trained", "constructed"):
            folders = [Path(scratch, f"{kind}-now"), Path(scratch, f"{kind}-earlier")]
            for checkout, folder in zip([ROOT, earlier], folders, strict=True):
                compile_with(checkout, folder, is_trained=kind == "trained")
            measures = {
                f"{name} in MB": [(folder / name).stat().st_size / 1e6 for folder in folders]
                for name in ("model.safetensors", "model.gguf")
            }
            for runtime in runtimes:
                seconds = [seconds_of_walk(runtime, folder, options.nodes) for folder in folders]
                measures[f"seconds in {runtime}"] = seconds
            for name, (now, before) in measures.items():
                print(f"{kind}, {name}: {now:.1f} against {before:.1f}, or {now / before:.2f}")


if __name__ == "__main__":
    main()
