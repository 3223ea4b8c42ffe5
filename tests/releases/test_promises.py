"""What a release offered still works, and what it stored still opens.

Each folder beside this file was written by one release, through scripts/store_release.py.
"""

import hashlib
import inspect
import json
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file
from support import ROOT, contents, python_blocks, recursive_search, snakemake
from text_support import answered

import innersearch
from innersearch import Controller, Tree, solve
from innersearch.cli import main
from innersearch.experiments.train.scoring import accuracy_columns, trajectories
from innersearch.experiments.trees.files import read_dictionary, read_trees
from innersearch.language.llama.runtimes import Transformers
from innersearch.models.opening import open_trained
from innersearch.pipeline.config import load_plan, read_config
from innersearch.pipeline.selection import Selection
from innersearch.plumbing.files import Checkpoint
from innersearch.tables import provenance
from innersearch.training import checkpoints
from innersearch.training.loop import Optimisation, optimisers_for
from innersearch.trees.front_ends import synthetic

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.yaml"))
SECOND = Path(__file__).parent / "8a7b9db"
THIRD = Path(__file__).parent / "703d1df"
FOURTH = Path(__file__).parent / "951beb8"
RETIRED_RULES = {"converge_model", "convergence_table", "convergence_figure", "rollouts_table"}
RETIRED_RULES |= {"general_model", "ordinary_model", "shifts_table", "roles_table", "roles_figure"}
RETIRED_RULES |= {"discovery_roles_part"}
TREE = Tree(parents=[0, 1, 1, 2, 2, 1], rewards=[0, 1, 3, -2, 0, -1])
EDGES = [(1, 2, 1), (1, 3, 3), (2, 4, -2), (2, 5, 0), (1, 6, -1)]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def interface(release):
    return read_config(release / "interface.yaml")


@pytest.fixture
def exported(release, tmp_path):
    with ZipFile(release / "exported.zip") as archive:
        archive.extractall(tmp_path / "exported")
    return sorted((tmp_path / "exported").iterdir())


def assert_accepts(function, released):
    """Every call that fitted the released parameters still binds, with the same defaults."""
    now = inspect.signature(function).parameters
    positional = [name for name, each in now.items() if each.kind != each.KEYWORD_ONLY]
    names = []
    for place, text in enumerate(released):
        name, has_default, default = text.lstrip("*").partition("=")
        names.append(name)
        assert name in now
        assert text.startswith("*") or positional[place] == name
        assert not has_default or repr(now[name].default) == default
    assert all(each.default is not each.empty for name, each in now.items() if name not in names)


def test_its_public_names_keep_their_parameters(interface):
    for name, released in interface["python"].items():
        value = getattr(innersearch, name)
        assert name in innersearch.__all__
        if "parameters" in released:
            assert_accepts(value, released["parameters"])
        for member, parameters in released["members"].items():
            assert hasattr(value, member)
            if parameters is not None:
                assert_accepts(getattr(value, member), parameters)


# Other tests run the programs that are still in today's pages.
TODAYS_PROGRAMS = {block for page in ROOT.glob("docs/*.md") for block in python_blocks(page)}
CHANGED_PAGES = [
    page
    for release in RELEASES
    for page in sorted(release.glob("programs/*.md"))
    if not set(python_blocks(page)) <= TODAYS_PROGRAMS
]


@pytest.mark.parametrize("page", CHANGED_PAGES, ids=lambda page: f"{page.parts[-3]}-{page.stem}")
def test_the_programs_in_its_docs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results/reference").mkdir(parents=True)
    (tmp_path / "results/reference/seed-0").symlink_to(page.parents[1])
    namespace = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(block, namespace)


def test_its_numpy_program_reads_what_we_export(release, tmp_path):
    namespace = {}
    blocks = [block for page in release.glob("programs/*.md") for block in python_blocks(page)]
    exec(next(block for block in blocks if "def walk(path, edges)" in block), namespace)
    bounds = ["--nodes", "6", "--reward-bound", "3", "--gap", "1"]
    assert main(["export", "--problem", "dfs", *bounds, "--out", str(tmp_path / "w")]) == 0
    assert namespace["walk"](tmp_path / "w", [(0, 1, 0), *EDGES]) == recursive_search(TREE)


def test_its_commands_and_flags_exist(interface, capsys):
    for command, flags in interface["flags"].items():
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        assert set(flags) <= set(re.findall(r"--[a-z-]+", capsys.readouterr().out))


@pytest.mark.stages
def test_its_rules_exist_and_its_config_plans_every_stage(release, interface, tmp_path):
    listed = snakemake(tmp_path, "--list-rules").stdout
    promised = set(interface["rules"]) - RETIRED_RULES
    assert promised <= set(re.findall(r"^(\w+)", listed, re.MULTILINE))
    plan = snakemake(tmp_path, "everything", "--dry-run", "--configfile", release / "config.yaml")
    assert "generalisation_figure makes" in plan.stdout
    assert plan.stdout.count("settings are retired") == (release != FOURTH)


@pytest.mark.parametrize("variant", ["paper", "smoke"])
def test_every_setting_in_its_config_keeps_its_value(release, variant):
    written = read_config(release / "config.yaml")
    plan = load_plan(ROOT / "config.yaml", release / "config.yaml", {"use": variant})
    loaded = plan.variants[variant].model_dump()
    for section in written.keys() - {"variants", "grids", *Selection.model_fields}:
        expected = written[section] | written["variants"][variant].get(section, {})
        for name in getattr(plan.variants[variant], section).retired:
            expected.pop(name, None)
        assert {name: loaded[section][name] for name in expected} == expected


def test_its_exported_weights_open_whole_and_walk(exported, tmp_path):
    assert len(exported) >= 4
    for path in exported:
        controller = Controller.load(path)
        problem = controller.policy.name
        generated = synthetic(TREE, 16, 2, np.random.default_rng(0))
        run = controller.run(generated if problem == "implicit" else TREE)
        assert run.walk == recursive_search(TREE, greedy=problem == "greedy")
        controller.export(tmp_path / "again.safetensors")
        np.testing.assert_equal(load_file(tmp_path / "again.safetensors"), load_file(path))


@pytest.mark.parametrize(
    "path", sorted(FOURTH.parent.glob("*/general.safetensors")), ids=lambda path: path.parent.name
)
def test_its_general_controller_walks(path):
    assert solve(EDGES, weights=path).walk == recursive_search(TREE)


@pytest.mark.parametrize("problem", ["greedy", "dfs", "implicit"])
def test_the_tied_models_of_8a7b9db_walk_and_offer_their_construction(problem):
    controller = Controller.load(SECOND / f"discovered-{problem}.safetensors")
    small = Tree(TREE.parents, TREE.rewards / 3)
    instance = controller.format.instance_for(small, np.random.default_rng(0))
    expected = recursive_search(TREE, greedy=problem == "greedy")
    assert controller.run(instance).walk == expected
    assert isinstance(controller.policy, getattr(innersearch, problem.capitalize()))
    assert (controller.policy.nodes, controller.policy.reward_gap) == (2046, 0.001)
    signs = hashlib.sha256(controller.dictionary.signs.tobytes()).hexdigest()
    assert signs.startswith("f78438db9a44")


@pytest.mark.parametrize("problem", ["greedy", "dfs"])
@pytest.mark.stages
def test_the_proved_models_of_703d1df_walk_and_keep_their_record(problem):
    controller = Controller.load(THIRD / f"proved-{problem}.safetensors")
    assert innersearch.prove(controller).holds
    small = Tree(TREE.parents, TREE.rewards / 3)
    assert controller.run(small).walk == recursive_search(TREE, greedy=problem == "greedy")
    assert controller.training.converged


def test_the_model_of_a_users_teacher_of_703d1df_walks():
    def worst_child(tree):
        return recursive_search(Tree(tree.parents, -tree.rewards, tree.nodes), greedy=True)

    controller = Controller.load(THIRD / "worst-child.safetensors", teacher=worst_child)
    run = controller.run(Tree(TREE.parents, -TREE.rewards / 3))
    assert (run.walk, run.exact) == ([1, 3], True)


def test_the_language_model_of_951beb8_walks_and_is_proved():
    model = Controller.load(FOURTH / "llama-dfs.safetensors")
    tree = Tree(TREE.parents, TREE.rewards + 2)
    assert model.run(tree).walk == recursive_search(TREE)
    assert innersearch.prove(model).holds
    assert model.training.converged


@pytest.mark.stages
def test_the_compiled_folder_of_951beb8_walks_and_is_proved(tmp_path):
    pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    with ZipFile(FOURTH / "trained-llama.zip") as archive:
        archive.extractall(tmp_path)
    words = Transformers(tmp_path)("<top> a 0, a b 3, a c 5, b d 1 <go>", 20)
    assert " ".join(words) == "a c a b d b a </s>"
    assert main(["prove", str(tmp_path)]) == 0


@pytest.mark.parametrize("teacher", ["dfs", "greedy", "best-first"])
def test_the_datasets_of_951beb8_are_scored(teacher, tmp_path, capsys):
    lines = (FOURTH / f"datasets/{teacher}.jsonl").read_text().splitlines()
    rows = [row | {"response": row["completion"]} for row in map(json.loads, lines)]
    assert main(["score", answered(tmp_path / "answers.jsonl", rows), "--json"]) == 0
    table = json.loads(capsys.readouterr().out)
    found = [(row["teacher"], row["nodes"], row["trees"], row["exact"]) for row in table]
    assert found == [(teacher, nodes, 3, 1) for nodes in (1, 5, 12)]


@pytest.mark.stages
def test_the_grid_of_8a7b9db_is_remade_with_its_bytes_and_set_aside(tmp_path):
    shutil.copytree(SECOND / "grid/results", tmp_path / "results")
    stored = contents(tmp_path)
    snakemake(tmp_path, "separation", config=read_config(SECOND / "interface.yaml")["grid"][1:])
    after = contents(tmp_path)
    for path, content in stored.items():
        assert after[Path(*path.parts[:2], "set-aside-1", *path.parts[2:])] == content
        assert path.suffix != ".csv" or after[path] == content


def test_the_manifest_of_8a7b9db_still_gives_prompts(tmp_path, capsys):
    (tmp_path / "tree.csv").write_text("parent,child,reward\na,b,1\na,c,2\n")
    assert main(["prompt", str(tmp_path / "tree.csv"), "--model", str(SECOND / "llama")]) == 0
    assert capsys.readouterr().out == "<top> a 0, a b 0, a c 1 <go>\n"


def test_its_trained_weights_give_the_error_that_it_measured(release):
    folder = release / "results/smoke/seed-0"
    dictionary = read_dictionary(folder / "trees/train-dictionary.csv")
    examples = trajectories("dfs", read_trees(folder / "trees/test.csv"), dictionary)
    measured = accuracy_columns(
        open_trained(folder / "models/n-4.safetensors").trained.network, examples, examples
    )
    stored = pd.read_csv(folder / "learning.csv").iloc[0]
    for column in ("test_mse", "test_accuracy"):
        assert measured[column] == pytest.approx(stored[column], rel=1e-3)


def test_its_checkpoint_restores_every_tensor(release, tmp_path):
    path = release / "n-4.checkpoint"
    with safe_open(path, "numpy") as file:
        job, step = file.metadata()["job"], int(file.metadata()["step"])
    model = open_trained(release / "results/smoke/seed-0/models/n-4.safetensors").trained.network
    optimisers = optimisers_for(model, Optimisation(0.005))
    draft = tmp_path / "draft"
    with torch.random.fork_rng():
        losses = checkpoints.resume(Checkpoint(path, job, draft), model, optimisers)
        checkpoints.save(Checkpoint(tmp_path / "again", job, draft), losses, model, optimisers)
    stored, again = load_file(path), load_file(tmp_path / "again")
    assert len(losses) == step > 0
    np.testing.assert_equal({name: again[name] for name in stored}, stored)


def test_diff_reads_its_tables_and_their_provenance(release, tmp_path, capsys):
    stored = release / "results/smoke"
    copy = shutil.copytree(stored, tmp_path / "copy")
    table = pd.read_csv(copy / "seed-0/sweep.csv")
    table.assign(error=table["error"] + 0.25).to_csv(copy / "seed-0/sweep.csv", index=False)
    assert main(["diff", str(stored), str(copy), "--json"]) == 1
    (comparison,) = json.loads(capsys.readouterr().out)["comparisons"]
    agreeing = {name for name, each in comparison["tables"].items() if each["agree"]}
    assert agreeing >= {"summary.csv", "seed-0/learning.csv", "seed-0/separation.csv"}
    change = comparison["tables"]["seed-0/sweep.csv"]["columns"]["error"]
    assert (change["changed_rows"], change["largest_change"]) == (len(table), pytest.approx(0.25))
    assert provenance.read(stored / "seed-0/learning.csv")["settings"]["train.passes"] == 200


@pytest.mark.stages
def test_a_run_in_its_folder_works_and_loses_nothing(release, interface, tmp_path):
    shutil.copytree(release / "results", tmp_path / "results")
    stored = contents(tmp_path)
    config = interface["run"][1:]
    snakemake(tmp_path, "sweep", "--dry-run", config=config)
    assert contents(tmp_path).items() >= stored.items()

    snakemake(tmp_path, "sweep", config=config)
    after = contents(tmp_path)
    for path, content in stored.items():
        set_aside = Path(*path.parts[:2], "set-aside-1", *path.parts[2:])
        assert after.get(set_aside, after[path]) == content
    assert provenance.read_checkable(tmp_path / "results/smoke/seed-0/sweep.csv")


def test_an_empty_text_is_a_node_in_edges_and_graphs():
    trie = [("", "a"), ("a", "ab")]
    for source in (trie, nx.DiGraph(trie)):
        assert solve(source).walk == ["", "a", "ab", "a", ""]
    assert solve([("r", "", 1), ("r", "a", 2)]).walk == ["r", "a", "r", "", "r"]
