import csv
import json
from collections import defaultdict

import dendropy
import pytest
from hypothesis import given
from safetensors.numpy import save_file
from support import DATA, export, needs_data, recursive_search, trees

from innersearch import InputError, solve
from innersearch.cli import main
from innersearch.plumbing.tensor_files import read_tensors


def plain_walk(node, name, children, reward):
    walk = [name(node)]
    for child in sorted(children(node), key=lambda c: (reward(c) is None, -(reward(c) or 0))):
        walk += [*plain_walk(child, name, children, reward), name(node)]
    return walk


def given_names(walk):
    return [name.partition("#")[0] for name in walk]


@pytest.mark.stages
@needs_data
@pytest.mark.parametrize("causal", [False, True])
def test_the_public_trees(causal):
    paths = sorted((DATA / "game24-gpt4").glob("*.csv"))
    assert len(paths) == 50
    for path in paths:
        below = defaultdict(list)
        for row in csv.DictReader(path.read_text().splitlines()):
            below[row["parent"]].append((row["child"], float(row["reward"])))
        expected = plain_walk(("n0", 0), lambda n: n[0], lambda n, b=below: b[n[0]], lambda n: n[1])
        assert solve(path, causal=causal).walk == expected

    path = DATA / "trees/flare.json"
    getters = (lambda n: n["name"], lambda n: n.get("children", []), lambda n: n.get("value"))
    expected = plain_walk(json.loads(path.read_text()), *getters)
    assert given_names(solve(path, causal=causal).walk) == expected

    for path in (DATA / "trees/bird_orders.newick", DATA / "trees/pythonidae.mle.newick"):
        root = dendropy.Tree.get(path=path, schema="newick", preserve_underscores=True).seed_node
        getters = (
            lambda n: n.taxon.label if n.taxon else "",
            lambda n: n.child_nodes(),
            lambda n: n.edge_length,
        )
        assert given_names(solve(path, causal=causal).walk) == plain_walk(root, *getters)


@pytest.mark.parametrize(
    "options", [{}, {"raw_rewards": True}, {"causal": True}, {"policy": "greedy"}]
)
@given(tree=trees())
def test_irregular_trees(options, tree):
    edges = [edge for edge in zip(tree.parents, tree.nodes, tree.rewards, strict=True) if edge[0]]
    solution = solve(edges, **options)
    assert solution.walk == recursive_search(tree, greedy="policy" in options)
    assert solution.matches_teacher


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tree.csv").write_text(
        "parent,child,reward,label\nr,a,1e-10,\x1b[1m\nr,b,1e10\na,c,0\n"
    )
    return str(tmp_path / "tree.csv")


def test_the_json_stands_alone_and_a_goal_ends_the_walk(file, capsys):
    assert main(["solve", file, "--goal", "a", "--json"]) == 0
    out, error = capsys.readouterr()
    assert json.loads(out) == {
        "walk": ["r", "b", "r", "a"],
        "matches_teacher": True,
        "reached_goal": True,
    }
    assert "rank among its siblings" in error
    assert solve(file, goal="r").walk == ["r"]
    assert solve(file, goal="c", policy="greedy").reached_goal is False


def test_a_label_is_shown_as_text(file, capsys):
    main(["solve", file])
    assert capsys.readouterr().out.splitlines()[2:4] == ["back to r", r"a  \x1b[1m"]


def test_an_unknown_goal_and_a_page_over_the_input_are_refused(file, capsys):
    assert main(["solve", file, "--goal", "z"]) == 2
    assert f"{file}: the goal 'z' is not a node" in capsys.readouterr().err
    with pytest.raises(InputError, match="would overwrite"):
        solve(file, html=file)


def test_stored_weights_make_the_walk(file, tmp_path, capsys):
    path = tmp_path / "weights"
    export(path, "dfs", "--causal", gap="2")
    assert solve(file, weights=path).walk == ["r", "b", "r", "a", "c", "a", "r"]
    with pytest.raises(InputError, match="holds a causal dfs"):
        solve(file, weights=path, policy="greedy")
    with pytest.raises(InputError, match=r"does not cover this tree.*21 nodes"):
        solve([(n, n + 1) for n in range(20)], weights=path)

    tensors, metadata = read_tensors(path)
    save_file(tensors | {"attention.1.value": 0 * tensors["attention.1.value"]}, path, metadata)
    assert main(["solve", file, "--weights", str(path), "--json"]) == 1
    out, error = capsys.readouterr()
    assert json.loads(out)["matches_teacher"] is False
    assert "At step 3 the model goes to 'b', where the teacher goes to 'a'" in error


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([(n, n + 1) for n in range(8000)], {}, "use --causal"),
        ([(-1, n) for n in range(2002)], {"causal": True}, "-1 has 2,002 children"),
        ([(0, 1, 5), (0, 2, 5)], {"raw_rewards": True}, "edge 2: 2 ties with 1"),
        ([(0, 1)], {"raw_rewards": True}, "no finite reward"),
        ([(0, 1, 1e20), (0, 2, 1), (0, 3, 2)], {"raw_rewards": True}, "sibling ranks"),
    ],
)
def test_a_tree_past_a_limit_is_refused(edges, options, message):
    with pytest.raises(InputError, match=message):
        solve(edges, **options)
