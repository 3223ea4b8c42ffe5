"""Make the results that the repository stores, and rewrite the docs' figures from them.

The same command goes on after a stop, since the workflow makes only what is missing or stale.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from innersearch.plumbing.files import write_whole
from innersearch.tables import provenance

ROOT = Path(__file__).parents[1]
# For each job that has ended, Snakemake's scheduler wakes once more in every such span. With its
# usual span of a second, that soon takes half a core. The price is a wait of one span at the end.
SCHEDULER_RATE = "--max-jobs-per-timespan=3000/30s"


class Part(NamedTuple):
    """One run of the workflow. Its figures and summaries gather its seeds."""

    seeds: int
    files: list[str]


def each_seed(seeds: int, *tables: str) -> list[str]:
    return [f"results/paper/seed-{seed}/{name}.csv" for seed in range(seeds) for name in tables]


def tables(*names: str) -> list[str]:
    return [f"results/paper/{name}.csv" for name in names]


def weights(*names: str) -> list[str]:
    return [f"results/paper/seed-0/{name}.safetensors" for name in names]


def figures(*names: str) -> list[str]:
    return [f"figures/paper/{name}.png" for name in names]


PARTS = [
    Part(
        seeds=5,
        files=[
            *each_seed(5, "sweep", "learning", "losses", "separation"),
            *each_seed(5, "discovery", "discovery_budget", "discovery_heads", "discovery_losses"),
            *each_seed(5, "discovery_shifts", "robustness", "proofs", "proof_cases"),
            *weights("discovered-greedy", "discovered-dfs", "discovered-implicit"),
            *weights("discovered-best-first", "proved-greedy", "proved-dfs"),
            *weights("llama-dfs", "llama-greedy", "llama-dfs-to-nine"),
            *tables("summary", "summary-discovery"),
            *figures("figure1", "losses", "separation"),
            *figures("discovery", "discovery_roles", "robustness"),
        ],
    ),
    Part(
        seeds=1,
        files=[
            *each_seed(1, "audit", "entropy", "envelope", "lemma", "noisy_walks", "thoughts"),
            *each_seed(1, "thresholds", "tuning", "walks", "game24", "llamas", "stock_rates"),
            *each_seed(1, "stock_losses", "reward_curves"),
            *weights("rewarded-llama"),
            *tables("attention", "claims", "summary-claims", "summary-game24"),
            *figures("failures", "minimisers", "noisy_walks", "theorems", "thoughts", "tuning"),
            *figures("game24", "generalisation", "reward", "heads", "step"),
            "results/sensitivity/grid.csv",
            "results/sensitivity/seed-0/first_size.csv",
            "figures/sensitivity/sensitivity.png",
        ],
    ),
    Part(
        seeds=3,
        files=[
            *each_seed(3, "generalisation", "minimisers", "tree_checks"),
            *tables("summary-generalisation"),
        ],
    ),
    # These come last, because they time the stored DFS model.
    Part(
        seeds=1,
        files=[
            *tables("benchmarks/timings", "benchmarks/peers", "benchmarks/learning_speed"),
            *tables("benchmarks/radius"),
            *figures("benchmarks", "radius"),
        ],
    ),
]


def make(part: Part, options: list[str]) -> None:
    launch = [sys.executable, "-m", "innersearch.pipeline.launch"]
    seeds = f"seeds={list(range(part.seeds))}"
    subprocess.run([*launch, *part.files, *options, "--config", seeds], cwd=ROOT, check=True)


def stored_as(made: Path) -> Path:
    kind, _variant, *rest = made.parts
    return Path(kind, "reference", *rest)


def store(part: Part) -> None:
    for result in map(Path, part.files):
        for made in (result, result.with_suffix(provenance.SUFFIX)):
            content, stored = (ROOT / made).read_bytes(), ROOT / stored_as(made)
            # A newer date on the stored model would make the benchmarks run again.
            if not stored.exists() or stored.read_bytes() != content:
                write_whole(stored, content)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run reference", description=__doc__)
    parser.add_argument("-c", "--cores", help="as in Snakemake; all by default")
    parser.add_argument("--profile", help="as in Snakemake, such as profiles/slurm")
    parser.add_argument("-n", "--dry-run", action="store_true", help="only list the jobs")
    given = parser.parse_args()
    values = {"--cores": given.cores, "--profile": given.profile}
    options = [f"{name}={value}" for name, value in values.items() if value]
    options.append(SCHEDULER_RATE)
    try:
        for number, part in enumerate(PARTS, start=1):
            print(f"Part {number} of {len(PARTS)} of the reference", file=sys.stderr)
            if given.dry_run:
                make(part, [*options, "--dry-run"])
            else:
                make(part, options)
                store(part)
        if not given.dry_run:
            for script in ("update_docs.py", "stale_results.py"):
                subprocess.run([sys.executable, ROOT / "scripts" / script], check=True)
    except subprocess.CalledProcessError as failure:
        return failure.returncode  # it has said why
    except KeyboardInterrupt:
        print("Stopped. Repeat the command to go on.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
