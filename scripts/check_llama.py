"""Compile the stock Llama, let a real runtime generate, and compare each walk with the teacher's.

It walks random trees, or the given tree files. It exits with 1 if any walk is wrong.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from innersearch import Tree, solve
from innersearch.commands.compile import program_for
from innersearch.language.llama.folder import write_checkpoint
from innersearch.language.llama.prompts import prompt_for
from innersearch.language.llama.runtimes import LlamaCpp, Transformers
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.words import END, EXACT_UP_TO, Language
from innersearch.plumbing.progress import progress
from innersearch.readers.reader import read_tree
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.shapes import mixed_trees, wide_trees
from innersearch.trees.specs import DFS, SearchSpec
from innersearch.trees.tree import DUMMY

Case = tuple[str, list[str]]  # a prompt, and the words that should follow it
SMALL = 24  # nodes


def random_cases(
    language: Language, count: int, largest: int, search: SearchSpec
) -> Iterator[Case]:
    """A single node, a chain, a family that uses every level, a large tree, and irregular ones."""
    rng, levels = np.random.default_rng(0), language.levels
    shapes = [
        Tree([DUMMY], [0]),
        Tree(range(SMALL), np.zeros(SMALL)),
        wide_trees(1, levels + 10, levels, rng)[0],
        mixed_trees(2, largest, levels, rng)[1],
    ]
    for index in range(count - len(shapes)):
        shapes.append(mixed_trees(3, int(rng.integers(2, SMALL)), levels, rng)[index % 3])
    for shape in shapes:
        renamed = np.r_[DUMMY, 1 + rng.permutation(language.nodes)]
        family_levels = {parent: rng.permutation(levels) for parent in shape.parents}
        rewards = [
            family_levels[p][-int(r)] for p, r in zip(shape.parents, shape.rewards, strict=True)
        ]
        tree = Tree(renamed[shape.parents], rewards, renamed[shape.nodes])
        if search.rule:
            tree = with_rare_stops(tree, search.rule, rng)
        yield language.prompt(tree), language.answer(tree, search)


def file_case(language: Language, path: Path, weights: Path | None, search: SearchSpec) -> Case:
    """Return a tree file's prompt, with the walk that `solve` gives for it."""
    prompt = prompt_for(read_tree(path), language, bool(weights), search)
    solution = solve(path, weights=weights)
    if not solution.matches_teacher:
        sys.exit(f"solve itself fails on {path}")
    word_of = {name: word for word, name in prompt.names.items()}
    return prompt.text, [*(word_of[name] for name in solution.walk), END]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime", choices=[*EXACT_UP_TO, "llama.cpp"], help="or a precision, for transformers"
    )
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--weights", type=Path, help="a trained model, in place of ours")
    parser.add_argument("--nodes", type=int, default=2046)
    parser.add_argument("--levels", type=int, default=10)
    parser.add_argument("--trees", type=int, default=20, help="at least 4")
    parser.add_argument("--largest", type=int, default=341, help="the nodes of the large tree")
    options = parser.parse_args()
    if options.levels < 2:
        parser.error("--levels must be at least 2")
    language = Language(options.nodes, options.levels)
    program = program_for(language, options.weights)
    search = program.search if isinstance(program, TrainedProgram) else DFS
    cases = [file_case(language, path, options.weights, search) for path in options.files]
    cases = cases or list(random_cases(language, options.trees, options.largest, search))

    with TemporaryDirectory() as scratch:
        folder, gguf = Path(scratch, "model"), Path(scratch, "model.gguf")
        is_llama_cpp = options.runtime == "llama.cpp"
        write_checkpoint(folder, program, gguf if is_llama_cpp else None)
        runtime = LlamaCpp(gguf) if is_llama_cpp else Transformers(folder, options.runtime)
        exact = 0
        for prompt, expected in progress(cases, options.runtime):
            # There is room for more words, so the model has to stop by itself.
            if runtime(prompt, len(expected) + 4) == expected:
                exact += 1
            else:
                print(f"Wrong: {prompt}")
    print(f"{exact} of {len(cases)} walks are exact.")
    return int(exact < len(cases))


if __name__ == "__main__":
    sys.exit(main())
