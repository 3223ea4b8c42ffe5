"""`innersearch score`."""

import json
import math
import re

import pandas as pd
import pytest
from text_support import PROMPT, answered, dataset, walker

from innersearch.cli import main


def score(capsys, path, *flags):
    """The table's rows, and the notes on standard error."""
    capsys.readouterr()
    assert main(["score", path, *flags, "--json"]) == 0
    table, notes = capsys.readouterr()
    return json.loads(table), notes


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
        ({"response": "a"}, "no 'prompt'"),
        ({"prompt": PROMPT, "response": 7}, "must be text"),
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


@pytest.mark.parametrize("missing", [{"response": None}, {"response": math.nan}, {}])
def test_a_missing_response_is_a_verdict(tmp_path, capsys, missing):
    first, *others = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 4)
    rows = [first | missing, *(row | {"response": row["completion"]} for row in others)]
    (row,), _ = score(capsys, answered(tmp_path / "b.jsonl", rows))
    assert (row["trees"], row["exact"], row["no_answer"]) == (4, 0.75, 1)


def test_a_file_without_any_response_is_refused(tmp_path, capsys):
    dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 4)
    assert main(["score", str(tmp_path / "a.jsonl")]) == 2
    assert "has a 'response'" in capsys.readouterr().err


def test_unreadable_responses_are_counted_and_one_is_shown(tmp_path, capsys):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 3)
    for row, response in zip(rows, [rows[0]["completion"], "No.\x1b[2J", "Never."], strict=True):
        row["response"] = response
    _, notes = score(capsys, answered(tmp_path / "b.jsonl", rows))
    assert "2 of the 3 rows hold no walk that can be read" in notes
    assert r"b.jsonl, line 2: 'No.\x1b[2J'" in notes


def test_it_says_that_rows_are_of_the_training_split(tmp_path, capsys):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 3, "--split", "train")
    _, notes = score(capsys, answered(tmp_path / "b.jsonl", [r | {"response": ""} for r in rows]))
    assert "3 of the 3 rows are training trees" in notes


def test_each_model_has_its_own_rows(tmp_path, capsys):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 3)
    good = [row | {"model": "good", "response": row["completion"]} for row in rows]
    poor = [row | {"model": "poor\nmodel", "response": ""} for row in rows]
    unnamed = [row | {"response": None} for row in rows]
    path = answered(tmp_path / "mine.jsonl", [*good, *poor, *unnamed])
    table, notes = score(capsys, path)
    found = {row["model"]: (row["trees"], row["exact"]) for row in table}
    assert found == {"good": (3, 1), "poor\nmodel": (3, 0), "mine": (3, 0)}
    assert "3 of the 9 rows have no response" in notes
    assert main(["score", path]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_it_says_which_teacher_it_assumed_and_takes_another(tmp_path, capsys):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 3, "--teacher", "greedy")
    bare = [{"prompt": row["prompt"], "response": row["completion"]} for row in rows]
    path = answered(tmp_path / "b.jsonl", bare)
    (row,), notes = score(capsys, path)
    assert row["exact"] == 0
    assert "3 of the 3 rows name no teacher, so dfs judged them" in notes
    (row,), notes = score(capsys, path, "--teacher", "greedy")
    assert (row["teacher"], row["exact"], notes) == ("greedy", 1, "")

    path = answered(tmp_path / "b.jsonl", [rows[0] | {"response": ""}])
    assert main(["score", path, "--teacher", "dfs"]) == 2
    assert "its teacher is 'greedy'" in capsys.readouterr().err


def test_samples_of_one_tree_are_averaged_and_the_interval_counts_trees(tmp_path, capsys):
    first, second = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 2)
    right = [row | {"response": row["completion"]} for row in (first, second)]
    (row,), _ = score(capsys, answered(tmp_path / "b.jsonl", right * 50))
    assert (row["trees"], row["exact_low"]) == (2, pytest.approx(0.025**0.5))
    mixed = [*right, *[first | {"response": ""}] * 3]
    (row,), _ = score(capsys, answered(tmp_path / "b.jsonl", mixed))
    assert (row["exact"], row["early_stop"], row["repeats"]) == (0.625, 0.75, 3)


def test_each_file_is_a_model_even_if_two_have_one_name(tmp_path, capsys):
    rows = dataset(tmp_path / "a.jsonl", "--nodes", 5, "--count", 2)
    (tmp_path / "other").mkdir()
    good = answered(tmp_path / "b.jsonl", [row | {"response": row["completion"]} for row in rows])
    poor = answered(tmp_path / "other/b.jsonl", [row | {"response": ""} for row in rows])
    table, notes = score(capsys, good, poor, good)
    assert ({row["model"]: row["exact"] for row in table}, notes) == ({good: 1, poor: 0}, "")


def test_a_score_has_the_instructions_version_only_if_the_messages_are_ours(tmp_path, capsys):
    flags = ["--nodes", 5, "--count", 3, "--chat", "--goals", 9, "--split", "train"]
    rows = [row | {"response": None} for row in dataset(tmp_path / "a.jsonl", *flags)]
    rows[0]["messages"].insert(0, {"role": "system", "content": "Think hard."})
    table, notes = score(capsys, answered(tmp_path / "b.jsonl", rows))
    found = [(row["instruction_version"], row["trees"], row["exact"]) for row in table]
    assert found == [(0, 1, 0), (1, 2, 0)]
    assert "1 of the 3 rows have other messages" in notes


@pytest.mark.parametrize("name", ["details.jsonl", "details.csv"])
def test_details_has_each_verdict_and_replaces_only_itself(tmp_path, capsys, name):
    rows = [{"prompt": PROMPT, "response": text} for text in ("Walk: a, b", "a c a b d b a")]
    path, details = answered(tmp_path / "a.jsonl", rows), tmp_path / name
    for _ in range(2):
        score(capsys, path, "--details", str(details))
    table = pd.read_csv(details) if name.endswith("csv") else pd.read_json(details, lines=True)
    found = table[["place", "exact", "walk"]].to_numpy().tolist()
    assert found == [["line 1", False, "a b"], ["line 2", True, "a c a b d b a"]]
    details.write_text(details.read_text().replace("a b", "a, b", 1))
    for users_file in (path, details):
        assert main(["score", path, "--details", str(users_file)]) == 2
        assert "would overwrite" in capsys.readouterr().err


@pytest.mark.stages
def test_the_plot_takes_any_name_and_replaces_only_itself(tmp_path, capsys):
    rows = [{"prompt": PROMPT, "response": "a", "model": name} for name in ("_a", r"$\frac$")]
    rows.append({"prompt": "<top> a 0 <go>", "response": "a", "teacher": "greedy"})
    path, plot = answered(tmp_path / "a.jsonl", rows), tmp_path / "a.png"
    for _ in range(2):
        score(capsys, path, "--plot", str(plot))
    assert plot.read_bytes().startswith(b"\x89PNG")
    plot.write_bytes(b"\x89PNG of my own")
    assert main(["score", path, "--plot", str(plot)]) == 2
    assert "would overwrite" in capsys.readouterr().err
