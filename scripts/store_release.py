"""Record what the installed release offers and writes, for tests/releases/test_promises.py.

Run it in a checkout of that release, with that checkout's Python. It uses only the public
interface and the commands, so it serves every release that has `dataset`.
"""

import argparse
import inspect
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_LZMA, ZipFile

from ruamel.yaml import YAML

import innersearch

COMMAND = [sys.executable, "-m", "innersearch"]
TINY = [
    "--config",
    "use=smoke",
    "train={branching: 2, levels: 3, sizes: 4, test_trees: 2, dimension: 12, layers: 1, "
    "heads: 1, ffn_width: 8, passes: 200}",
]
GRID = ["--config", "use=trials", "grids={trials: {base: smoke, separation: {trials: [20, 30]}}}"]


def parameters(function: Any) -> list[str]:
    """Describe each parameter as `name` or `name=default`, after a `*` if it is keyword-only."""
    described = []
    for each in inspect.signature(function).parameters.values():
        mark = "*" if each.kind == each.KEYWORD_ONLY else ""
        described.append(mark + str(each.replace(annotation=each.empty)))
    return described


def documented_words() -> set[str]:
    """Return the words in the user docs' code. Only those names are promised to keep working."""
    pages = [page for page in Path("docs").glob("*.md") if page.name != "architecture.md"]
    text = "".join(page.read_text(encoding="utf-8") for page in [Path("README.md"), *pages])
    code = re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)
    return set(re.findall(r"\w+", " ".join(code)))


def python_interface(documented: set[str]) -> dict[str, Any]:
    """Return each public name's parameters, and its documented members with theirs."""
    interface = {}
    for name in innersearch.__all__:  # type: ignore[attr-defined]
        value = getattr(innersearch, name)
        entry: dict[str, Any] = {"members": {}}
        if callable(value) and name != "InputError":
            entry["parameters"] = parameters(value)
        home = value.__name__ if inspect.ismodule(value) else "innersearch"
        for member_name, member in inspect.getmembers(value):
            owner = getattr(getattr(member, "fget", member), "__module__", None) or ""
            if owner.startswith(home) and member_name in documented:
                entry["members"][member_name] = parameters(member) if callable(member) else None
        interface[name] = entry
    return interface


def flags() -> dict[str, list[str]]:
    """Return the flags of each command, as its --help lists them."""

    def help_of(*command: str) -> str:
        return subprocess.check_output([*COMMAND, *command, "--help"], text=True)

    commands = re.findall(r"^    (\w+)", help_of(), re.MULTILINE)
    return {name: sorted(set(re.findall(r"--[a-z-]+", help_of(name)))) for name in commands}


def rules(folder: Path, documented: set[str]) -> list[str]:
    """Return the workflow's rules that the user docs name."""
    listing = subprocess.check_output([*COMMAND, "reproduce", folder, "--list-rules"], text=True)
    return sorted(documented.intersection(re.findall(r"^(\w+)", listing, re.MULTILINE)))


def store_programs(target: Path) -> None:
    """Store the Python blocks of each page of the user docs."""
    for page in sorted(Path("docs").glob("*.md")):
        blocks = re.findall(r"```python\n.*?```\n", page.read_text(encoding="utf-8"), re.DOTALL)
        if blocks and page.name != "architecture.md":  # that page edits the source
            (target / "programs").mkdir(exist_ok=True)
            (target / "programs" / page.name).write_text("\n".join(blocks), encoding="utf-8")


def store_exports(folder: Path, target: Path) -> None:
    """Store exported constructions. Dense weights are mostly zeros, so they go in an archive."""
    bounds = ["--nodes", "6", "--reward-bound", "3", "--gap", "1"]
    kinds = {"dfs": ["dfs"], "greedy": ["greedy"], "causal-dfs": ["dfs", "--causal"]}
    for name, kind in kinds.items():
        out = folder / f"{name}.safetensors"
        subprocess.run([*COMMAND, "export", *bounds, "--out", out, "--problem", *kind], check=True)
    implicit = innersearch.Implicit(
        nodes=6, dimension=16, reward_bound=3, reward_gap=1, branching=3, thought_bound=2
    )
    innersearch.Controller(implicit).export(folder / "implicit.safetensors")
    with ZipFile(target / "exported.zip", "w", ZIP_LZMA) as archive:
        for path in sorted(folder.glob("*.safetensors")):
            archive.write(path, path.name)


def store_run(folder: Path, target: Path) -> None:
    """Store a checkpoint from a killed run, and the results of the run that follows it."""
    command = [*COMMAND, "reproduce", str(folder), "--quiet", "all", *TINY]
    with subprocess.Popen(command, start_new_session=True) as run:
        while not (checkpoints := list(folder.glob("results/*/*/models/.*.checkpoint"))):
            if run.poll() is not None:
                raise RuntimeError("the run ended before it wrote a checkpoint")
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGKILL)
    shutil.copyfile(checkpoints[0], target / "n-4.checkpoint")
    subprocess.run(command, check=True)
    shutil.copytree(folder / "results", target / "results", ignore=shutil.ignore_patterns(".*"))


def store_grid(folder: Path, target: Path) -> None:
    """Store the results of a small grid."""
    subprocess.run([*COMMAND, "reproduce", str(folder), "separation", *GRID], check=True)
    shutil.copytree(
        folder / "results", target / "grid/results", ignore=shutil.ignore_patterns(".*")
    )


def store_manifest(folder: Path, target: Path) -> None:
    """Store the constructed Llama's manifest.

    Its weights are left out, since they are large and only other programs read them.
    """
    subprocess.run([*COMMAND, "compile", folder, "--nodes", "14", "--levels", "4"], check=True)
    (target / "llama").mkdir()
    shutil.copy(folder / "innersearch.json", target / "llama")


def store_trained_llama(folder: Path, target: Path) -> None:
    """Store the whole folder of the trained Llama. Most of its numbers are zeros, so zip it."""
    weights = target / "llama-dfs.safetensors"
    subprocess.run([*COMMAND, "compile", folder, "--weights", weights], check=True)
    with ZipFile(target / "trained-llama.zip", "w", ZIP_LZMA) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)


def store_datasets(target: Path) -> None:
    """Store a small dataset for each teacher."""
    for teacher in ("dfs", "greedy", "best-first"):
        path = target / "datasets" / f"{teacher}.jsonl"
        options = ["--nodes", "1", "5", "12", "--count", "3", "--teacher", teacher]
        subprocess.run([*COMMAND, "dataset", path, *options], check=True)


def store_trained(target: Path) -> None:
    """Store the trained weights of the reference's first seed, with their provenance."""
    reference = Path("results/reference/seed-0")
    for weights in reference.glob("*.safetensors"):
        shutil.copy(weights, target)
        shutil.copy(weights.with_suffix(".provenance.json"), target)


def worst_child(tree: Any) -> list[int]:
    """Return the walk from the root to a leaf that always takes the worst child."""
    walk = [tree.root]
    while children := tree.children(walk[-1]):
        walk.append(children[-1])
    return walk


def store_own_teacher(target: Path) -> None:
    """Store a model that has learnt a user's own search."""
    innersearch.learn(worst_child).save(target / "worst-child.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="a new folder, such as tests/releases/COMMIT")
    target = parser.parse_args().target
    target.mkdir(parents=True)
    store_programs(target)
    shutil.copyfile("config.yaml", target / "config.yaml")
    store_trained(target)
    store_own_teacher(target)
    store_datasets(target)
    with TemporaryDirectory() as folder:
        store_exports(Path(folder), target)
        store_run(Path(folder), target)
        store_grid(Path(folder, "grid"), target)
        store_manifest(Path(folder, "llama"), target)
        store_trained_llama(Path(folder, "trained-llama"), target)
        interface = {
            "python": python_interface(documented_words()),
            "flags": flags(),
            "rules": rules(Path(folder), documented_words()),
            "run": TINY,
            "grid": GRID,
        }
    yaml = YAML(typ="safe")
    yaml.width = 200
    yaml.dump(interface, target / "interface.yaml")


if __name__ == "__main__":
    main()
