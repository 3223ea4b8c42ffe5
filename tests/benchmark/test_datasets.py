"""`innersearch dataset`: its rows, its splits, its limits and the files that it may replace."""

import json
from itertools import product

import pytest
from text_support import answered, dataset, walker

from innersearch import InputError
from innersearch.benchmark.dataset_files import write_dataset
from innersearch.benchmark.datasets import Dataset
from innersearch.cli import main


def edge_sets(rows):
    return {frozenset(row["prompt"].removesuffix(" <go>").split(", ")) for row in rows}


@pytest.mark.parametrize("teacher", ["dfs", "greedy", "best-first"])
def test_a_dataset_holds_the_teachers_walks_and_no_tree_twice(tmp_path, teacher):
    flags = ["--nodes", 1, 7, 30, "--count", 60, "--teacher", teacher]
    rows = dataset(tmp_path / "a.jsonl", *flags)
    assert [row["nodes"] for row in rows] == [1, 7, 30] * 60
    assert all(row["completion"] == " " + walker(row["prompt"], teacher) for row in rows)
    assert len(edge_sets(rows)) == 180
    assert dataset(tmp_path / "a.jsonl", *flags) == rows
    assert dataset(tmp_path / "a.jsonl", *flags, "--seed", 1) != rows


def test_a_small_file_is_not_the_start_of_a_larger_one(tmp_path):
    large = dataset(tmp_path / "train.jsonl", "--nodes", 8, 16, "--count", 200)
    small = dataset(tmp_path / "test.jsonl", "--nodes", 8, 16, "--count", 20)
    assert not edge_sets(large) & edge_sets(small)


def test_the_splits_share_no_tree_even_where_trees_are_few(tmp_path, capsys):
    found = {"test": set(), "train": set()}
    for split, seed in product(found, range(3)):
        flags = ["--nodes", 1, 2, "--names", 5, "--count", 15, "--split", split, "--seed", seed]
        rows = dataset(tmp_path / "a.jsonl", *flags)
        assert {row["split"] for row in rows} == {split}
        assert f"30 rows of the {split} split" in capsys.readouterr().err
        found[split] |= edge_sets(rows)
    assert not found["test"] & found["train"]
    single_nodes = [edges for edges in found["test"] | found["train"] if len(edges) == 1]
    assert len(single_nodes) > 40  # of 50, so chance alone would have made them overlap


@pytest.mark.parametrize("split", ["test", "train"])
def test_the_largest_count_that_is_allowed_can_be_drawn(tmp_path, split):
    assert len(dataset(tmp_path / "a.jsonl", "--nodes", 1, "--count", 104, "--split", split)) == 104


@pytest.mark.parametrize(
    ("sizes", "count", "cause"),
    [
        ([1], 105, "at most 104 different trees"),
        ([2], 100_000, "at most 26,000 different trees"),
        ([8190], 10_000_000, "at most 2,000,000 rows"),
        ([8190], 4000, "32,760,000 nodes in all"),
    ],
)
def test_too_much_is_refused_before_a_tree_is_drawn(sizes, count, cause):
    with pytest.raises(InputError, match=cause):
        Dataset(sizes=sizes, count=count)


def test_a_dataset_that_fails_loses_nothing(tmp_path, monkeypatch, capsys):
    path = tmp_path / "a.jsonl"
    dataset(path, "--nodes", 3, "--count", 2)
    before = path.read_bytes()
    monkeypatch.setattr("innersearch.benchmark.datasets.MOST_PERCENT_OF_TREES", 100)
    assert main(["dataset", str(path), "--nodes", "1", "--count", "260"]) == 2
    assert "different trees of size 1" in capsys.readouterr().err
    assert path.read_bytes() == before


EDITS = {
    "a response": lambda rows: [rows[0] | {"response": "a"}, *rows[1:]],
    "another completion": lambda rows: [*rows[:-1], rows[-1] | {"completion": " a"}],
    "the first rows": lambda rows: rows[:2],
    "the last rows": lambda rows: rows[2:],
    "another order": lambda rows: rows[::-1],
    "one more row": lambda rows: [*rows, rows[0]],
    "no ids": lambda rows: [{key: row[key] for key in list(row)[:4]} for row in rows],
    "no objects": lambda rows: [list(row) for row in rows],
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_file_that_the_user_wrote_or_edited_is_not_replaced(tmp_path, capsys, edit):
    path = tmp_path / "a.jsonl"
    answered(path, EDITS[edit](dataset(path, "--nodes", 3, 4, "--count", 2)))
    before = path.read_bytes()
    assert main(["dataset", str(path), "--nodes", "3"]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_a_file_that_is_saved_while_the_rows_are_drawn_survives(tmp_path):
    path = tmp_path / "a.jsonl"

    class Interrupted(Dataset):
        def rows(self):
            yield from super().rows()
            path.write_text(json.dumps({"mine": 1}))

    with pytest.raises(InputError, match="would overwrite"):
        write_dataset(path, Interrupted(sizes=[3], count=2))
    assert json.loads(path.read_text()) == {"mine": 1}
