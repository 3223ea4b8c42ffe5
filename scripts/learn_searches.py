"""Train a proved language model for a search with each of some seeds, and report what it took.

Each model is then tried by `find_failure`. It exits with 1 if one is not proved, or fails.
"""

import argparse
import sys
import time
from pathlib import Path

from innersearch import Search, find_failure, learn, prove
from innersearch.errors import InputError, exit_on_bad_input
from innersearch.plumbing.randomness import stream
from innersearch.trees.search import DIGITS, name_of, search_called

RANDOM = "random"


def search_for(name: str, seed: int) -> Search:
    """Return the search of that name, or one with a random order and one or two random goals."""
    if name == RANDOM:
        rng = stream(seed, "random search")
        goals = rng.choice(DIGITS, size=rng.integers(1, 3), replace=False)
        return Search(rng.permutation(DIGITS), goals)
    if search := search_called(name):
        return search
    raise InputError(f'{name!r} is no search, as "dfs order=987 goals=9" is')


def trains_and_holds(search: Search, seed: int, folder: Path | None) -> bool:
    """Train one model, print its line, and return whether it is proved and shows no failure."""
    start = time.process_time()
    model = learn(search, causal=True, proved=True, seed=seed)
    seconds = time.process_time() - start
    is_proved, failure = prove(model).holds, find_failure(model)
    if folder:
        model.save(folder / f"{name_of(search).replace(' ', '_')}-{seed}.safetensors")
    print(
        f"{name_of(search)}, seed {seed}: {'proved' if is_proved else 'NOT proved'}, "
        f"{model.training.attempts} attempts, {model.training.steps:,} steps, {seconds:.0f} s; "
        f"find_failure gives {failure}",
        flush=True,
    )
    return is_proved and failure is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("search", help=f'such as "greedy" or "dfs order=987 goals=9", or {RANDOM}')
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the models there")
    options = parser.parse_args()
    with exit_on_bad_input():
        outcomes = [
            trains_and_holds(search_for(options.search, seed), seed, options.save)
            for seed in options.seeds
        ]
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
