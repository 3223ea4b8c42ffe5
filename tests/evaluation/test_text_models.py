"""Any model from text to text: its mistakes, its failures, its dataset and its score."""

import json
import re

import pytest
from support import LANGUAGE_MODEL, discovered, recursive_search

from innersearch import (
    Controller,
    InputError,
    TextModel,
    Tree,
    evaluate,
    find_failure,
    random_trees,
)
from innersearch.cli import main

TREE, PROMPT = Tree([0, 1, 1, 2], [0, 3, 5, 1]), "<top> a 0, a b 3, a c 5, b d 1 <go>"


def walker(prompt, teacher="dfs", most_children=99):
    """A plain parser and search, which shares no code with the package."""
    edges = [triple.split() for triple in prompt.removesuffix(" <go>").split(", ")]

    def children(node):
        return sorted((-int(r), c) for p, c, r in edges if p == node)[:most_children]

    def below(node):
        taken = children(node)[: 1 if teacher == "greedy" else None]
        back = [node] if teacher == "dfs" else []
        return [node, *(step for _, child in taken for step in (*below(child), *back))]

    if teacher != "best-first":
        return " ".join(below(children("<top>")[0][1]))
    walk, waiting = [], children("<top>")
    while waiting:
        walk.append(waiting.pop(0)[1])
        waiting = sorted(waiting + children(walk[-1]))
    return " ".join(walk)


def verdict(response, **options):
    (row,) = evaluate(TextModel(lambda _: response), [TREE], **options).table.itertuples()
    return row.mistake, round(7 * row.steps_right, 9)


@pytest.mark.parametrize(
    "response",
    [
        " a c a b d b a",
        "a\nc\r\na\nb\nd\nb\na\n",
        "a, c, a, b, d, b, a.",
        "a -> c -> a -> b → d=>b->a",
        "```\na c a b d b a\n```",
        "Here it is:\n```text\na c a b d b a\n```\nDone.",
        "```a\nc a b d b a```",
        "a c a b d b a</s> and more",
        "a c a b d b a<|im_end|>",
        "['a', 'c', 'a', 'b', 'd', 'b', 'a']",
        f"<s> {PROMPT} a c a b d b a</s>",
        f"<|endoftext|><|begin_of_text|>{PROMPT} a c a b d b a<|eot_id|>",
        "<|im_start|>assistant\na c a b d b a<|im_end|>",
        "<pad> a c a b d b a</s>",
        "- a\n- c\n- a\n- b\n- d\n- b\n- a",
        "1. a\n2. c\n3. a\n4. b\n5. d\n6. b\n7. a",
        "<think>Try a b?</think>\n**a c a b d b a**",
    ],
)
def test_a_walk_is_read_as_models_write_it(response):
    assert verdict(response) == (None, 7)


@pytest.mark.parametrize(
    ("response", "mistake", "steps"),
    [
        ("I cannot do that.", "unreadable", 0),
        ("a c and then back", "unreadable", 2),
        ("<error></s>", "unreadable", 0),
        ("", "early stop", 0),
        ("a c a", "early stop", 3),
        ("a c a b d b a c", "no stop", 7),
        ("b", "illegal move", 0),
        ("a c b", "illegal move", 2),
        ("a c a z", "illegal move", 3),
        ("a c a b a", "early return", 4),
        ("a c a c", "revisit", 3),
        ("a b", "wrong node", 1),
    ],
)
def test_each_mistake_has_its_kind(response, mistake, steps):
    assert verdict(response) == (mistake, steps)


def test_a_jump_is_no_illegal_move_where_the_teacher_jumps():
    assert verdict("a c d", teacher="best-first")[0] == "wrong node"


def test_a_controllers_mistake_is_that_of_its_walk():
    model, trees = Controller.load(discovered("dfs")).without("0a"), random_trees(5, 6)
    own = evaluate(model, trees).table
    of_walks = evaluate(lambda tree: model.run(tree).walk, trees, teacher="dfs").table
    assert not own["exact"].any()
    assert own.equals(of_walks)


def test_a_tree_that_no_prompt_holds_is_refused_before_any_call():
    model = TextModel(walker)
    with pytest.raises(InputError, match=r"tree 1: .*levels=10"):
        evaluate(model, [TREE, *random_trees(1, 5)])
    assert model.calls == 0


def test_find_failure_shrinks_a_text_models_failure_and_counts_its_calls(capsys):
    model = TextModel(lambda prompt: walker(prompt, most_children=2))
    tree = find_failure(model)
    assert (len(tree), len(tree.children(tree.root))) == (4, 3)
    assert f"made {model.calls} calls" in capsys.readouterr().err
    assert find_failure(TextModel(walker), nodes=6) is None


def test_find_failure_takes_a_function_a_teacher_and_trees():
    def chain(nodes, rng):
        return Tree(range(nodes), rng.permutation(nodes))

    assert len(find_failure(recursive_search, teacher="greedy")) == 2
    assert len(find_failure(recursive_search, teacher="best-first", trees=chain)) == 3
    assert len(find_failure(Controller.load(LANGUAGE_MODEL), teacher="greedy")) == 2
    with pytest.raises(InputError, match="needs a teacher"):
        find_failure(recursive_search)


def dataset(path, *flags):
    assert main(["dataset", str(path), *map(str, flags)]) == 0
    return [json.loads(line) for line in path.read_text().splitlines()]


def answered(path, rows, encoding="utf-8", newline="\n"):
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_text(text, encoding, newline=newline)
    return str(path)


@pytest.mark.parametrize("teacher", ["dfs", "greedy", "best-first"])
def test_a_dataset_holds_the_teachers_walks_and_no_tree_twice(tmp_path, teacher):
    flags = ["--nodes", 1, 7, 30, "--count", 60, "--teacher", teacher]
    rows = dataset(tmp_path / "a.jsonl", *flags)
    assert [row["nodes"] for row in rows] == [1, 7, 30] * 60
    assert all(row["completion"] == " " + walker(row["prompt"], teacher) for row in rows)
    assert len({frozenset(row["prompt"][:-5].split(", ")) for row in rows}) == 180
    assert dataset(tmp_path / "a.jsonl", *flags) == rows
    assert dataset(tmp_path / "a.jsonl", *flags, "--seed", 1) != rows


def test_a_dataset_that_fails_loses_nothing(tmp_path, capsys):
    path = tmp_path / "a.jsonl"
    rows = dataset(path, "--nodes", 3, "--count", 2)
    assert main(["dataset", str(path), "--nodes", "1", "--count", "261"]) == 2
    assert "only 260 different trees" in capsys.readouterr().err
    assert len(path.read_text().splitlines()) == 2
    answered(path, [rows[0], rows[1] | {"response": "a"}])
    assert main(["dataset", str(path), "--nodes", "3"]) == 2
    assert "response" in path.read_text()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_score_counts_each_size_and_each_mistake(tmp_path, capsys, encoding, newline):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 4, 9, "--count", 10)
    for index, row in enumerate(rows):
        row["response"] = {0: "Sorry,\u2028no.", 2: ""}.get(index, walker(row["prompt"]))
    path = answered(tmp_path / "b.jsonl", [*rows, rows[0]], encoding, newline)
    assert main(["score", path, "--json"]) == 0
    small, large = json.loads(capsys.readouterr().out)
    wanted = {"nodes": 4, "trees": 10, "exact": 0.8, "unreadable": 1, "early_stop": 1, "repeats": 1}
    assert small.items() >= wanted.items()
    assert (large["exact"], large["exact_low"]) == (1, pytest.approx(0.025**0.1))
    assert main(["score", path]) == 0
    assert re.search(r"4 +10 +0.800.*1 unreadable, 1 early stop", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"prompt": PROMPT}, "no 'response'"),
        ({"prompt": PROMPT, "response": None}, "must be text"),
        ({"prompt": "Walk this: " + PROMPT, "response": ""}, "no parent, child and reward"),
        ({"prompt": PROMPT.replace("5", "3"), "response": ""}, "no one right order"),
        ({"prompt": PROMPT, "response": "", "completion": " a b"}, "not the dfs walk"),
        ({"prompt": PROMPT, "response": "", "teacher": "bfs"}, "no teacher 'bfs'"),
        ({"prompt": "<top> a 0, x y 1 <go>", "response": ""}, "y cannot be reached"),
        ([], "JSON object"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, capsys, row, cause):
    path = answered(tmp_path / "a.jsonl", [{"prompt": PROMPT, "response": "a"}, row])
    assert main(["score", path]) == 2
    assert re.search(f"line 2: .*{cause}", capsys.readouterr().err)
