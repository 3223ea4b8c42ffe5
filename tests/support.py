"""Irregular trees, a plain recursive search, and the folder of outside data."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import forked
import numpy as np
import pytest
from hypothesis import strategies as st
from ruamel.yaml import YAML
from scipy import sparse

from innersearch import Controller
from innersearch.cli import main
from innersearch.transformer.registers import Layout
from innersearch.transformer.weights import Affine, HeadWeights, Transformer
from innersearch.trees.dictionaries import draw_dictionary
from innersearch.trees.front_ends import synthetic
from innersearch.trees.tree import Tree, shuffled

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "results" / "reference"
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def chain(size):
    return Tree(range(size), np.zeros(size))


def star(size):
    return Tree([0] + [1] * (size - 1), np.random.default_rng(size).permutation(size) - size // 2)


@st.composite
def trees(draw, max_nodes=14):
    """Any shape, names and memory order, with negative and real rewards."""
    size = draw(st.integers(2, max_nodes))
    any_shape = st.tuples(*(st.integers(1, node - 1) for node in range(2, size + 1)))
    parents = draw(any_shape | st.sampled_from([range(1, size), [1] * (size - 1)]))
    gaps = draw(st.lists(st.floats(0.05, 1), min_size=size, max_size=size))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    rewards = rng.permutation(np.cumsum(gaps)) + draw(st.floats(-8, 2))
    scale = draw(st.sampled_from([1, 1e-3, 50]))
    return shuffled(Tree([0, *parents], scale * rewards), rng)


@cache
def dictionary_for(nodes, dimension=32, coherence=0.375):
    return draw_dictionary(nodes, dimension, coherence, np.random.default_rng(nodes))


def fitted(policy, tree, **changes):
    """The policy with the tightest bounds that admit the tree, and a dictionary for it."""
    bounds = {
        "nodes": len(tree),
        "dimension": 32,
        "coherence": 0.375,
        "reward_bound": tree.reward_bound,
        "reward_gap": min(tree.reward_gap, tree.reward_bound + 1),
    } | changes
    return policy(**bounds), dictionary_for(len(tree), bounds["dimension"], bounds["coherence"])


def controller_for(policy, tree, **changes):
    return Controller(*fitted(policy, tree, **changes))


def generating(policy, tree, **changes):
    """A controller for Problem III, and a front end that unfolds the tree."""
    branching = max(1, *(len(tree.children(node)) for node in tree.nodes))
    controller = controller_for(policy, tree, branching=branching, thought_bound=2, **changes)
    return controller, synthetic(tree, controller.policy.dimension, 2, np.random.default_rng(0))


def workflow_command(folder, *arguments, config=(), root=ROOT):
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", root / "Snakefile"]
    given = {entry.partition("=")[0] for entry in config}
    variant = [] if "use" in given else ["use=smoke"]
    return [*command, "--directory", folder, "--config", *variant, *config]


def snakemake(folder, *arguments, config=(), root=ROOT, env=(), check=True):
    """Run the smoke variant. `stdout` holds both streams."""
    command, env = workflow_command(folder, *arguments, config=config, root=root), dict(env)
    if Path(env.get("PYTHONPATH", ""), "sitecustomize.py").exists():  # only a new Python reads it
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        finished = subprocess.run(command, env=os.environ | env, **streams)
    else:
        finished = forked.run(command, os.environ | env)
    assert not check or finished.returncode == 0, finished.stdout
    return finished


def contents(folder):
    """Every result and figure with its provenance, and the files of the tests' plain rules."""
    files = [path for kind in ("results", "figures", "mine") for path in (folder / kind).rglob("*")]
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}


def planned(output):
    """How many jobs of each rule Snakemake lists, without the targets that only gather files."""
    ours = re.findall(r"^Job \d+: (\w+) makes ", output, re.MULTILINE)
    plain = re.findall(
        r"^(?:local)?rule (\w+):\n(?:    input: .*\n)?    output", output, re.MULTILINE
    )
    return Counter(ours + plain)


def wait_for_exit(pid):
    def is_running():
        state = subprocess.run(["ps", "-o", "stat=", str(pid)], capture_output=True).stdout
        return state and not state.startswith(b"Z")

    while is_running():
        time.sleep(0.05)


def copy_checkout(folder):
    """A copy of the source, with new times. Returns the options that make `snakemake` run it."""
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name, copy_function=shutil.copyfile)
    for name in ("Snakefile", "config.yaml"):
        shutil.copyfile(ROOT / name, folder / name)
    timed = folder / discovered("dfs").relative_to(ROOT)  # by the benchmark
    timed.parent.mkdir(parents=True)
    shutil.copyfile(discovered("dfs"), timed)
    return {"root": folder, "env": {"PYTHONPATH": str(folder / "src")}}


def shrink_the_paper_variant(checkout):
    """In a copy of the source, so that commands which name no variant run at toy size."""
    config = YAML(typ="safe").load(checkout / "config.yaml")
    config["variants"]["paper"] = config["variants"]["smoke"]
    YAML().dump(config, checkout / "config.yaml")


def code_blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL)


def python_blocks(path):
    return code_blocks(path, "python")


def documented_code(page):
    return python_blocks(ROOT / "docs" / page)


def documented_yaml(page):
    return code_blocks(ROOT / "docs" / page, "yaml")


def recursive_search(tree, node=None, greedy=False):
    """Works from the raw edge list, and shares no code with the teachers."""
    edges = list(zip(tree.parents, tree.nodes, tree.rewards, strict=True))
    node = next(child for parent, child, _ in edges if parent == 0) if node is None else node
    children = sorted((-reward, child) for parent, child, reward in edges if parent == node)
    walk = [node]
    for _, child in children:
        walk += recursive_search(tree, child, greedy)
        if greedy:
            break
        walk.append(node)
    return walk


def export(path, problem="dfs", *flags, nodes="14", gap="1"):
    bounds = ["--nodes", nodes, "--reward-bound", "14", "--gap", gap]
    return main(["export", "--problem", problem, *flags, *bounds, "--out", str(path)])


WIDTH = 7


def random_model(rng, heads, scalar_write=False, causal=False, ffn_widths=(WIDTH, 11, WIDTH)):
    def matrix(rows, columns):
        return rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.6) / 2

    def ffn():
        shapes = zip(ffn_widths[1:], ffn_widths, strict=False)
        return tuple(Affine(sparse.csr_array(matrix(*s)), rng.normal(size=s[0])) for s in shapes)

    def head(layer):
        value = matrix(WIDTH, WIDTH)
        if scalar_write and layer == 0:
            value = np.outer(np.eye(WIDTH)[2], rng.normal(size=WIDTH))
        return HeadWeights(sparse.csr_array(matrix(WIDTH, WIDTH)), sparse.csr_array(value))

    layers = tuple({f"{k}.{h}": head(k) for h in range(count)} for k, count in enumerate(heads))
    return Transformer(Layout(x=WIDTH), tuple(ffn() for _ in range(len(heads) + 1)), layers, causal)


def discovered(problem):
    return REFERENCE / "seed-0" / f"discovered-{problem}.safetensors"


def proved(problem):
    return REFERENCE / "seed-0" / f"proved-{problem}.safetensors"


def released(problem):
    """Seed 0's model of release 8a7b9db. Its DFS model fails on a tree of five nodes."""
    return ROOT / "tests/releases/8a7b9db" / f"discovered-{problem}.safetensors"


def worst_first(tree, node=None):
    node = node or tree.root
    yield node
    for child in reversed(tree.children(node)):
        yield from worst_first(tree, child)
        yield node


def evenly_spaced(tree):
    """The same order of rewards, at least 1/7 apart in [-1, 1] on up to 14 nodes."""
    return Tree(tree.parents, (tree.rewards.argsort().argsort() - 6.5) / 7, tree.nodes)


def numpy_walk(path, tree):
    """By the forward pass of the docs."""
    namespace = {}
    exec(documented_code("inside.md")[-1], namespace)
    return namespace["walk"](path, list(zip(tree.parents, tree.nodes, tree.rewards, strict=True)))


LANGUAGE_MODEL = REFERENCE / "seed-0" / "llama-dfs.safetensors"
GENERAL_MODEL = ROOT / "tests/releases/703d1df/general.safetensors"  # no stage trains one now


# For the page of a walk.
FAMILY = [("r", "a", 5), ("r", "b", 2), ("r", "c", 2), ("a", "d", 1), ("b", "e", 7)]
LARGE = [(f"node {n // 5}", f"node {n + 1}", n % 7) for n in range(251)]
