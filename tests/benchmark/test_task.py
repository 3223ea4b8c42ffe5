"""The standard task: its trees for any `Search`, its instruction, and `judge`."""

import hashlib
import re

import numpy as np
import pytest
from text_support import PROMPT, dataset, walker

from innersearch import InputError, Search, judge
from innersearch.benchmark.datasets import Dataset
from innersearch.benchmark.instruction import VERSION, question
from innersearch.benchmark.prompts import split_of, tree_in
from innersearch.benchmark.teachers import teacher_named
from innersearch.cli import main
from innersearch.trees.search import name_of


def random_search(seed):
    """Return the name of a random search, and the same search as the arguments of `walker`."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(10)[: rng.integers(1, 11)].tolist()
    goals = rng.permutation(order)[: min(rng.integers(3), len(order) - 1)].tolist()
    backtracks = bool(seed % 3)
    plain = {"order": "".join(map(str, order)), "goals": "".join(map(str, goals))}
    plain["teacher"] = "dfs" if backtracks else "greedy"
    return name_of(Search(order, goals, backtracks)), plain


def rewards_in(prompt):
    return {child: reward for _, child, reward in re.findall(r"(\S+) (\w+) (\d)", prompt)}


@pytest.mark.parametrize("seed", range(18))
def test_any_searchs_trees_have_one_goal_in_reach_and_lose_at_most_half(seed):
    name, search = random_search(seed)
    rows = list(Dataset(sizes=[3, 17], count=10, teacher=teacher_named(name), seed=seed).rows())
    with_goal = 0
    for row in rows:
        prompt, walk = row["prompt"], row["completion"].split()
        assert walk == walker(prompt, **search).split()
        assert len(rewards_in(prompt)) == row["nodes"]
        assert tree_in(prompt).reward_gap > 0
        goals = [node for node, reward in rewards_in(prompt).items() if reward in search["goals"]]
        assert goals in ([], walk[-1:])
        with_goal += len(goals)
        in_reach = set(walker(prompt, order=search["order"]).split())
        assert 2 * len(in_reach) >= row["nodes"]
    assert with_goal == (18 if search["goals"] else 0)


def test_the_walk_to_a_goal_grows_with_the_tree(tmp_path):
    flags = ["--nodes", 16, 128, "--count", 40, "--order", "9,8,7,6,5,4,3", "--goals", 9]
    rows = dataset(tmp_path / "a.jsonl", *flags)
    assert {row["teacher"] for row in rows} == {"dfs order=9876543 goals=9"}
    steps = np.reshape([len(row["completion"].split()) for row in rows], (-1, 2)).mean(axis=0)
    assert steps[1] > 4 * steps[0] > 16


def test_a_sizes_trees_do_not_depend_on_the_other_sizes(tmp_path):
    alone = dataset(tmp_path / "a.jsonl", "--nodes", 8, "--count", 5, "--chat")
    assert dataset(tmp_path / "a.jsonl", "--nodes", 64, 8, "--count", 5, "--chat")[::2] == alone


def test_children_limits_the_families_and_the_rows_say_what_they_hold(tmp_path):
    for row in dataset(tmp_path / "a.jsonl", "--nodes", 9, "--count", 3, "--children", 1):
        assert (row["depth"], row["children"]) == (8, 1)
    for row in dataset(tmp_path / "a.jsonl", "--nodes", 20, "--children", 3, "--order", "1,2,3,4"):
        parents = [triple.split()[0] for triple in row["prompt"].split(", ")]
        assert row["children"] == max(map(parents.count, parents)) <= 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--order 9 --goals 9", "every reward of the order is a goal"),
        ("--order 1,2 --goals 9", "not in order"),
        ("--teacher best-first --goals 9", "change dfs or greedy"),
        ("--children 11", "from 1 to 10"),
        ("--chat --count 400001", "at most 400,000 rows"),
    ],
)
def test_a_task_that_cannot_be_drawn_is_refused(tmp_path, capsys, flags, cause):
    assert main(["dataset", str(tmp_path / "a.jsonl"), "--nodes", "8", *flags.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "search"), [*map(random_search, range(18)), ("best-first", {"teacher": "best-first"})]
)
def test_the_examples_are_right_and_are_no_test_trees(name, search):
    text = question(PROMPT, teacher_named(name))
    examples = re.findall(r"Example:\n(.*)\n<answer>(.*)</answer>", text)
    assert len(examples) >= 2
    for prompt, walk in examples:
        assert walk == walker(prompt, **search)
        assert split_of(tree_in(prompt)) == "train"
        teacher_named(name).require_no_tie(tree_in(prompt))


def test_the_instruction_changes_only_with_its_version():
    names = ["dfs", "greedy", "best-first", "dfs order=9876543 goals=9", "greedy order=314 goals=4"]
    text = "".join(question(PROMPT, teacher_named(name)) for name in names)
    assert (VERSION, hashlib.sha256(text.encode()).hexdigest()[:12]) == (1, "ab7f0d297111")


@pytest.mark.parametrize("split", ["test", "train"])
def test_only_the_training_splits_messages_end_with_the_answer(tmp_path, split):
    (row,) = dataset(tmp_path / "a.jsonl", "--nodes", 6, "--count", 1, "--chat", "--split", split)
    asked, *answers = row["messages"]
    assert asked["role"] == "user"
    assert row["prompt"] in asked["content"]
    answer = {"role": "assistant", "content": f"<answer>{walker(row['prompt'])}</answer>"}
    assert answers == ([answer] if split == "train" else [])
    assert row["instruction_version"] == VERSION


def test_judge_gives_the_verdict_and_the_walk_that_it_read():
    row = {"prompt": PROMPT, "teacher": "dfs goals=1"}
    assert judge(row, "<answer>a c a b d</answer>") == (True, 1, None, list("acabd"))
    wrong = judge(row, "a b d")
    assert (wrong.exact, wrong.steps_right, wrong.mistake) == (False, 0.2, "wrong node")
    assert judge(row, None).mistake == "no answer"
    with pytest.raises(InputError, match="a dictionary"):
        judge(PROMPT, "a")


def test_an_echo_of_the_instruction_is_no_answer(tmp_path):
    (row,) = dataset(tmp_path / "a.jsonl", "--nodes", 6, "--count", 1, "--chat")
    echo = row["messages"][0]["content"]
    assert judge(row, echo).walk == []
    assert judge(row, f"{echo}\n{row['completion']}").exact


@pytest.mark.parametrize("ending", ["<answer>", "</answer> It is in `<answer></answer>` tags."])
def test_a_slip_or_a_mention_of_the_tags_does_not_hide_the_answer(ending):
    assert judge({"prompt": PROMPT}, f"<answer>a c a b d b a{ending}").exact
