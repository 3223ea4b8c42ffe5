"""Any model from text to text: its mistakes and its failures."""

import pytest
from support import LANGUAGE_MODEL, discovered, recursive_search
from text_support import TREE, walker

from innersearch import (
    Controller,
    InputError,
    TextModel,
    Tree,
    evaluate,
    find_failure,
    random_trees,
)


def verdict(response, **options):
    (row,) = evaluate(TextModel(lambda _: response), [TREE], **options).table.itertuples()
    return row.mistake, round(7 * row.steps_right, 9)


@pytest.mark.parametrize(
    ("response", "mistake", "steps"),
    [
        ("a c a b d b a", None, 7),
        (None, "no answer", 0),
        ("I cannot do that.", "unreadable", 0),
        ("a c and then back", "unreadable", 0),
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


def test_an_evaluation_counts_unreadable_responses_and_shows_one():
    trees = random_trees(3, 5, levels=10)
    responses = iter(["a", "I will not.", "Nor now."])
    result = evaluate(TextModel(lambda _: next(responses)), [*trees, trees[1]])
    assert "in 2 of the responses, such as that to tree 1: 'I will not.'" in str(result)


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
