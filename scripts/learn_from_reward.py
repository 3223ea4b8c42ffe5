"""Train a language model from reward with each of some seeds, and report what it has learnt."""

import argparse
import time
from collections.abc import Iterator

from innersearch import Search, Tree, find_failure, learn_from_reward, prove
from innersearch.benchmark.datasets import Dataset, Row
from innersearch.benchmark.prompts import tree_in
from innersearch.benchmark.teachers import teacher_named
from innersearch.language.from_reward.worths import usual_worth
from innersearch.language.llama.compiler import compile_program
from innersearch.language.llama.runtimes import in_transformers, until_it_strays
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.model import LanguageModel
from innersearch.language.words import END, Language

LANGUAGE = Language(nodes=2046, levels=10)
SMALL_TREES = 400
LARGE_TREES = 40


def worst_first_worth(tree: Tree) -> dict[int, float]:
    """Return the usual worths, with the order of the siblings reversed."""
    return usual_worth(Tree(tree.parents, -tree.rewards, tree.nodes))


def rows_for(model: LanguageModel, nodes: int, count: int) -> Iterator[Row]:
    """Return the benchmark's test rows for the model's search, with any of a Llama's names."""
    teacher = teacher_named(model.format.name)
    return Dataset(sizes=[nodes], count=count, teacher=teacher, names=LANGUAGE.nodes).rows()


def exact_in_python(model: LanguageModel) -> str:
    """Count the exact walks of 64 nodes."""
    trees = [tree_in(row["prompt"]) for row in rows_for(model, 64, SMALL_TREES)]
    return f"{(model.leads(trees) > 0).sum()} of {SMALL_TREES} trees of 64 nodes"


def exact_in_transformers(model: LanguageModel) -> str:
    """Compile the model, and count its exact walks of 256 nodes."""
    search = model.format.search
    compiled = compile_program(TrainedProgram(LANGUAGE, model.network.final_weights(), search))
    llama = in_transformers(compiled.config, compiled.tensors)
    tokenizer = compiled.vocabulary.tokenizer()
    exact = sum(
        until_it_strays(llama, tokenizer, row["prompt"], row["completion"])
        == row["completion"].lstrip() + END
        for row in rows_for(model, 256, LARGE_TREES)
    )
    return f"{exact} of {LARGE_TREES} trees of 256 nodes in transformers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--worst-first", action="store_true", help="favour the worst child")
    options = parser.parse_args()
    worth = worst_first_worth if options.worst_first else None
    search = Search(order=range(10)) if options.worst_first else Search()
    for seed in options.seeds:
        start = time.process_time()
        model = learn_from_reward(worth, judged_by=search, seed=seed)
        seconds = time.process_time() - start
        assert model.training
        proof = prove(model)
        exact = exact_in_python(model)
        if not options.worst_first:
            exact += f", and on {exact_in_transformers(model)}"
        print(
            f"seed {seed}: {model.training.attempts} attempts, {model.training.steps:,} steps, "
            f"{seconds:.0f} s; exact on {exact}; "
            f"find_failure gives {find_failure(model)}; {proof.reason or 'proved'}",
            flush=True,
        )


if __name__ == "__main__":
    main()
