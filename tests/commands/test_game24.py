import csv
import json
import re
from fractions import Fraction

import pytest
from support import DATA, needs_data

from innersearch.apps.game24 import play
from innersearch.cli import main
from innersearch.experiments.game24.hands import sample


def assert_solves(expression, numbers):
    assert re.fullmatch(r"[\d +*/()-]+", expression)
    assert sorted(map(int, re.findall(r"\d+", expression))) == sorted(numbers)
    assert eval(re.sub(r"\d+", r"Fraction(\g<0>)", expression), {"Fraction": Fraction}) == 24


@pytest.mark.stages
@pytest.mark.parametrize("numbers", [(4, 5, 6, 10), (3, 3, 8, 8), (1, 5, 5, 5), (0, 0, 999, 24)])
def test_the_command_prints_an_expression(numbers, capsys):
    assert main(["game24", *map(str, numbers), "--json"]) == 0
    assert_solves(json.loads(capsys.readouterr().out)["expression"], numbers)


def test_a_puzzle_without_an_answer_exits_0(capsys):
    assert main(["game24", "1", "1", "1", "1"]) == 0
    assert capsys.readouterr().out.startswith("No answer")
    assert main(["game24", "1", "1", "1", "1000"]) == 2


def test_greedy_search_ends_at_its_first_leaf():
    assert play((3, 3, 8, 8), greedy=True) == (None, 4, True)
    assert_solves(play((6, 6, 6, 6), greedy=True).expression, (6, 6, 6, 6))


@needs_data
def test_the_enumeration_finds_the_published_puzzles():
    rows = csv.DictReader((DATA / "game24-puzzles.csv").read_text().splitlines())
    published = {tuple(map(int, row["Puzzles"].split())) for row in rows}
    assert set(sample(seed=0, puzzles=80)) <= published
