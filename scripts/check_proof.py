"""Look for a contradiction between the prover and real walks. Exit 1 if there is one.

`noise` disturbs a proved model's tied weights, and looks for a failure wherever the proof holds.
A language model is compiled each time, proved from its folder, and also run in transformers.
`walks` runs the model in closed loop on small worst-case trees, and on a few of 2,000 nodes.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from innersearch import find_failure, prove, random_trees
from innersearch.controller.tied import TiedController
from innersearch.language.llama.folder import write_checkpoint
from innersearch.language.llama.runtimes import Transformers, until_it_strays
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.model import LanguageModel
from innersearch.language.proving.folders.proof import prove_folder
from innersearch.language.words import END, Language
from innersearch.models.model import LOADED_NODES
from innersearch.models.opening import open_trained
from innersearch.models.trained import TrainedModel
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.proving.proof import Proof
from innersearch.trees.sampling import TreeClass, renamed

TIED_NOISE, WORDS_NOISE = (0.02, 0.5), (0.001, 0.1)  # the least and most, relative to each weight
LANGUAGE, LLAMA_TREES, LLAMA_NODES = Language(nodes=2046, levels=10), 4, 24
MOST_SMALL_NODES, LARGE_NODES, LARGE_TREES = 6, 2000, 2


def noise(intact: Any, count: int) -> bool:
    is_llama = isinstance(intact, LanguageModel)
    least, most = WORDS_NOISE if is_llama else TIED_NOISE
    outcomes = Counter[str]()
    for seed, size in enumerate(np.geomspace(least, most, count)):
        model = intact.perturbed(noise=size, seed=seed)
        proof = prove_compiled(model) if is_llama else prove(model)
        if proof.holds:
            fails = find_failure(model) or (is_llama and llama_fails(model))
            outcome = "proved, BUT IT FAILS" if fails else "proved"
        else:
            is_by_margin = (proof.cases["margin"] < proof.cases["needed"]).any()
            outcome = "rejected by a margin" if is_by_margin else "out of reach"
        outcomes[outcome] += 1
        print(f"noise {size:.4f}: {outcome}", flush=True)
    print(dict(outcomes))
    return "proved, BUT IT FAILS" not in outcomes


@contextmanager
def compiled(model: LanguageModel) -> Iterator[Path]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "llama")
        program = TrainedProgram(LANGUAGE, model.network.final_weights(), model.format.search)
        write_checkpoint(folder, program)
        yield folder


def prove_compiled(model: LanguageModel) -> Proof:
    with compiled(model) as folder:
        return prove_folder(folder)


def llama_fails(model: LanguageModel) -> bool:
    """In transformers. It is given the teacher's words, and must predict each next one."""
    with compiled(model) as folder:
        llama = Transformers(folder)
        for tree in random_trees(LLAMA_TREES, LLAMA_NODES, children=10, levels=10):
            walk = "".join(f" {word}" for word in LANGUAGE.answer(tree, model.format.search)[:-1])
            tokenizer, prompt = llama.tokenizer.backend_tokenizer, LANGUAGE.prompt(tree)
            if until_it_strays(llama.model, tokenizer, prompt, walk) != walk.lstrip() + END:
                return True
    return False


def walks(model: TrainedModel, count: int) -> bool:
    kind, errors = TreeClass(children=MOST_SMALL_NODES, gap=0.1), 0
    for dtype in ("float64", "float32"):
        controller, rng = TiedController(model.trained, dtype), stream(0, "walks", dtype)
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
    return int(not check(open_trained(options.file), options.count))


if __name__ == "__main__":
    sys.exit(main())
