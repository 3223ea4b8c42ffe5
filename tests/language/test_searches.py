"""A language model of a `Search`: its file, a user's rewards, and its compiled folder."""

import hashlib
import json

import pytest
from search_support import STORED, plain_walk, stored_llama, trees_for

from innersearch import Controller, InputError, Search, evaluate, find_failure, learn, prove, solve
from innersearch.cli import main
from innersearch.language.llama.runtimes import Transformers
from innersearch.language.words import Language

pytestmark = pytest.mark.filterwarnings("ignore:training did not converge")
TO_NINE = stored_llama("dfs-to-nine")


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_is_proved_for_its_search_and_for_no_other(name):
    model, search = Controller.load(stored_llama(name)), STORED[name]
    assert str(search) in prove(model).statement
    for tree in trees_for(search, count=2):
        assert model.run(tree).walk == plain_walk(search, tree)
    for other in STORED.values():
        assert (evaluate(model, trees_for(other), teacher=other).exact == 1) == (other == search)


def test_find_failure_finds_nothing_until_the_ending_is_gone():
    model = Controller.load(TO_NINE)
    assert find_failure(model, nodes=6) is None
    model.network.symbols["last_end"].data.zero_()
    assert not prove(model)
    assert 9 in find_failure(model, nodes=6).rewards


def test_a_file_holds_its_search(tmp_path):
    search = Search(order=[3, 8, 1], goals=[1], backtracks=False)
    learn(search, causal=True, steps=2).save(tmp_path / "w")
    for teacher in (None, search):
        assert Controller.load(tmp_path / "w", teacher=teacher).format.search.rule == search
    with pytest.raises(InputError, match="holds a model for greedy order=381 goals=1 search"):
        Controller.load(tmp_path / "w", teacher=Search())


def test_a_subclass_with_a_walk_of_its_own_counts_as_a_function():
    class Shy(Search):
        def __call__(self, tree):
            return [tree.root]

    with pytest.raises(InputError, match="give the teacher as a Search"):
        learn(Shy(), causal=True, proved=True)


def test_solve_keeps_the_rewards_where_ranks_would_change_the_walk():
    edges = [("r", "a", 3), ("r", "b", 7), ("a", "c", 9), ("r", "d", 1)]
    solution = solve(edges, weights=TO_NINE)
    assert (solution.walk, solution.matches_teacher) == (list("rbrac"), True)
    assert not any("rank" in note for note in solution.notes)
    assert any("is proved" in note for note in solution.notes)
    real = [("r", "a", 0.3), ("r", "b", 70)]
    assert solve(real, weights=stored_llama("greedy")).walk == ["r", "b"]


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([("r", "a", 3), ("r", "b", None)], "'b' has no reward"),
        ([("r", "a", 3), ("r", "b", 12)], "'b' has the reward 12"),
        ([("r", "a", 0.5)], "'a' has the reward 0.5"),
        ([("r", "a", 3), ("r", "b", 3)], "'b' ties with 'a'"),
    ],
)
def test_solve_refuses_rewards_that_such_a_search_cannot_keep(edges, cause):
    with pytest.raises(InputError, match=cause):
        solve(edges, weights=TO_NINE)


def test_a_root_without_a_reward_is_no_goal():
    model = learn(Search(goals=[0, 1]), causal=True, steps=2)
    assert any("was given 2" in note for note in solve([("r", "a", 5)], weights=model).notes)


@pytest.mark.stages
def test_the_folder_runs_its_search_and_is_proved_for_no_other(tmp_path, capsys, monkeypatch):
    pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    # The test of the lower precisions takes long, and has a test of its own.
    monkeypatch.setattr(
        "innersearch.language.llama.precisions.precisions_of", lambda *_: ("float32",)
    )
    folder, search, language = tmp_path / "llama", STORED["dfs-to-nine"], Language(40, 10)
    assert main(["compile", str(folder), "--weights", str(TO_NINE), "--nodes", "40"]) == 0
    llama = Transformers(folder)
    for tree in trees_for(search, count=2):
        wanted = [language.names[node - 1] for node in plain_walk(search, tree)]
        assert llama(language.prompt(tree), 70) == [*wanted, "</s>"]
    assert str(search) in (folder / "README.md").read_text(encoding="utf-8")
    assert main(["prove", str(folder), "--json"]) == 0
    proof = json.loads(capsys.readouterr().out)
    assert str(search) in proof["statement"]
    assert (
        proof["digest"] == hashlib.sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    )

    prompt = ["prompt", str(tmp_path / "tree.csv"), "--model", str(folder)]
    (tmp_path / "tree.csv").write_text("parent,child,reward\na,b,7\na,c,12\n")
    assert main(prompt) == 2
    assert "'c' has the reward 12" in capsys.readouterr().err
    (tmp_path / "tree.csv").write_text("parent,child,reward\na,b,7\na,c,9.0\n")
    assert main(prompt) == 0
    assert capsys.readouterr().out == "<top> a 0, a b 7, a c 9 <go>\n"

    config = (folder / "config.json").read_text()
    for claim in ("dfs goals=8", "greedy goals=9", "dfs goals=99", "custom", "best-first"):
        (folder / "config.json").write_text(config.replace("dfs goals=9", claim))
        assert main(["prove", str(folder)]) == 1
