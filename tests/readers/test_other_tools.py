"""Trees as other tools write them. The samples have the layout of those tools' own output."""

import csv
import json
from io import StringIO
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import recursive_search, trees

from innersearch import InputError, Tree, solve
from innersearch.cli import main
from innersearch.readers.reader import read_tree

SHOP = "shop jam shop tea shop"
XGBOOST = """[{ "nodeid": 0, "depth": 0, "split": "f1", "split_condition": 0.5, "yes": 1, "no": 2,
  "missing": 2, "children": [{ "nodeid": 1, "leaf": -0.34 }, { "nodeid": 2, "leaf": 0.29 }]}]"""
LIGHTGBM = """{"name": "tree", "version": "v4", "tree_info": [{"tree_index": 0, "tree_structure": {
  "split_index": 0, "internal_value": 1.6, "left_child": {"leaf_index": 0, "leaf_value": 1.5},
  "right_child": {"split_index": 1, "internal_value": 1.72, "internal_weight": 33,
    "left_child": {"leaf_index": 1, "leaf_value": 1.75},
    "right_child": {"leaf_index": 2, "leaf_value": 1.7}}}}]}"""
MR_BAYES = """#NEXUS
[ID: 42; it's a comment]
begin trees;
  translate 1 tea, 2 'jam';
  tree con_50 = [&U] (1[&prob=1.0,range={1,2}]:2e-1,2:6e-1[&length=0.6])shop;
end;"""


def shop(attribute="weight", kind=nx.DiGraph):
    return kind([("shop", "tea", {attribute: 2}), ("shop", "jam", {attribute: 6})])


@pytest.mark.parametrize(
    ("text", "suffix", "walk"),
    [
        ("(Ko'olau:1,(x:2,):4,Xi'an:3)top;", ".nwk", "top #3 x #3 #5 #3 top Xi'an top Ko'olau top"),
        ("(a,',',':','(',';','it''s')r;", ".nwk", "r a r , r : r ( r ; r it's r"),
        ("3 1\n(tea:2,jam:6)shop;", ".txt", SHOP),
        ("(tea:2[&&NHX:S=x:D=N],[a [nested] one]jam:6)shop;", ".tre", SHOP),
        (MR_BAYES, ".con", SHOP),
        ("#NEXUS\ntaxa;taxlabels tea jam;tree t=(1:2,2:6)shop;", ".nex", SHOP),
        ("parent,child,reward,score\nshop,tea,,2\nshop,jam,,6\n", ".csv", SHOP),
        (XGBOOST, ".txt", "0 2 0 1 0"),
        (
            '{"nodeid": 7, "children": [{"nodeid": 8, "value": -1}, {"nodeid": 9, "value": 1}]}',
            ".json",
            "7 9 7 8 7",
        ),
        (LIGHTGBM, ".json", "split0 split1 leaf1 split1 leaf2 split1 split0 leaf0 split0"),
        (json.dumps(nx.node_link_data(shop(), edges="edges")), ".json", SHOP),
        (json.dumps(nx.node_link_data(shop(kind=nx.Graph), edges="links")), ".json", SHOP),
        (
            '{"nodes": [{"name": "shop"}, {"name": "tea"}, {"name": "jam"}], "links": '
            '[{"source": 0, "target": 1, "value": 2}, {"source": 0, "target": 2, "value": 6}]}',
            ".json",
            SHOP,
        ),
        ('{"shop": {"children": ["jam", "tea"]}}', ".json", SHOP),
        (
            '{"shop": {"children": [{"tea": {"data": {"value": 2}}},'
            '{"jam": {"data": {"value": 6}}}], "data": null}}',
            ".json",
            SHOP,
        ),
        (
            '[{"id": 1, "name": "shop"}, {"id": 2, "name": "tea", "parent": 1, "size": 2},'
            '{"id": 3, "name": "jam", "parent": 1, "size": 6}]',
            ".json",
            "1 3 1 2 1",
        ),
        ("parent,child,size\nshop,shop,\nshop,tea,2\nshop,jam,6\n", ".csv", SHOP),
        ('parent,child,size\nr,"b;2"\nr,c;3,\n', ".csv", "r b;2 r c;3 r"),
    ],
)
def test_a_file_gives_its_walk(tmp_path, text, suffix, walk):
    path = (tmp_path / "tree").with_suffix(suffix)
    path.write_text(text)
    assert solve(path).walk == walk.split()


@pytest.mark.parametrize(
    ("content", "suffix", "note"),
    [
        ("parent,child\nr,café\n".encode("cp1252"), ".csv", "Windows-1252"),
        (b'{"title": "r", "children": [{"title": "a"}]}', ".json", "without a name (2)"),
        (b"(a:1,a:2)r;", ".nwk", "repeat an earlier one (1)"),
    ],
)
def test_a_guess_is_never_silent(tmp_path, content, suffix, note):
    path = (tmp_path / "tree").with_suffix(suffix)
    path.write_bytes(content)
    assert note in " ".join(solve(path).notes)


@pytest.mark.parametrize("stray", [b"\xe9", b"na\xefve words", b"\x80", b"\xff"])
def test_one_bad_byte_in_utf_8_is_refused_or_noted(tmp_path, capsys, stray):
    (tmp_path / "tree.csv").write_bytes("parent,child\nr,café\nr,".encode() + stray + b"\n")
    main(["solve", str(tmp_path / "tree.csv")])
    assert "UTF-8" in capsys.readouterr().err


def every_form(attribute, tmp_path):
    graph = shop(attribute)
    frame = nx.to_pandas_edgelist(graph)
    frame.to_csv(tmp_path / "edges.csv")
    frame.to_json(tmp_path / "records.json", orient="records")
    children = [{"name": name, **data} for name, data in graph["shop"].items()]
    (tmp_path / "nested.json").write_text(json.dumps({"name": "shop", "children": children}))
    (tmp_path / "links.json").write_text(json.dumps(nx.node_link_data(graph, edges="links")))
    return [graph, graph.edges, graph.edges(data=True), frame, *tmp_path.iterdir()]


@pytest.mark.parametrize("attribute", ["reward", "Score", "values", "weight", "size"])
def test_a_name_means_the_reward_in_every_form(tmp_path, attribute):
    for source in every_form(attribute, tmp_path):
        assert solve(source).walk == SHOP.split()


def test_numbers_under_another_name_are_pointed_out_in_every_form(tmp_path):
    for source in every_form("prob", tmp_path):
        with pytest.raises(InputError, match="'prob' holds numbers"):
            solve(source)
        assert solve(source, reward="prob").walk == SHOP.split()
        assert solve(source, reward="none").walk == ["shop", "tea", "shop", "jam", "shop"]


def test_spaces_round_a_name_do_not_count_in_any_file(tmp_path):
    for path in every_form("weight", tmp_path):
        if isinstance(path, Path):
            path.write_text(path.read_text().replace("shop", " shop ", 1))
            assert solve(path).walk == SHOP.split()


def test_numbered_nodes_survive_pandas_floats(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "parent": [None, 1, 1, 2]})
    frame.to_json(tmp_path / "records.json", orient="records")
    assert " ".join(solve(tmp_path / "records.json").walk) == "1 2 4 2 1 3 1"
    assert solve(frame.to_dict("records")).walk == [1, 2, 4, 2, 1, 3, 1]


@pytest.mark.parametrize(
    ("text", "walk"),
    [
        ("id,parent,value,target\n1,,0,9\n2,1,1,30\n3,1,2,50\n", "1 3 1 2 1"),
        ("id,parent,name,value\n1,,r,0\n2,r,a,1\n", "r a r"),
        (
            '[{"id":"r"},{"id":"a","parent":"r","attributes":{"value":1}},'
            '{"id":"b","parent":"r","attributes":{"value":5}}]',
            "r b r a r",
        ),
    ],
)
def test_a_column_or_key_that_could_be_misread(tmp_path, text, walk):
    (tmp_path / "tree").write_text(text)
    solution = solve(tmp_path / "tree")
    assert solution.walk == walk.split()
    assert any(
        note.endswith("in place of its reward.") for note in solution.notes
    )  # none lacks one


def test_a_goal_may_be_a_label_that_one_node_has():
    edges = [(1, 2, 1, "tea"), (1, 3, 2, "jam"), (3, 4, 0, "jam")]
    assert solve(edges, goal="tea").walk[-1] == 2
    with pytest.raises(InputError, match="the label of 3 and 4"):
        solve(edges, goal="jam")


def test_a_name_beside_an_id_is_the_label_in_every_form(tmp_path):
    frame = pd.DataFrame({"id": ["1", "2"], "parent": [None, "1"], "name": ["shop", "tea"]})
    frame.to_csv(tmp_path / "edges.csv", index=False)
    frame.to_json(tmp_path / "records.json", orient="records")
    nodes = frame[["id", "name"]].to_dict("records")
    links = [{"source": "1", "target": "2"}]
    (tmp_path / "links.json").write_text(json.dumps({"nodes": nodes, "links": links}))
    for source in (frame, *tmp_path.iterdir()):
        assert solve(source).labels == {"1": "shop", "2": "tea"}


@pytest.mark.parametrize("blank", [np.nan, None, pd.NA, ""])
def test_a_frames_rows_give_the_frames_walk(blank):
    frame = pd.DataFrame(
        {"parent": [blank, "shop", "shop"], "child": ["shop", "tea", "jam"], "score": [0, 2, 6]}
    )
    reordered = frame[["score", "child", "parent"]].itertuples()
    for source in (frame, frame.values, frame.itertuples(index=False), reordered):
        assert solve(source).walk == SHOP.split()


AWKWARD = ["007", "NA", "null", "1e3", "-1", "#2", "a b", "it's", "=1+1", "children", "a_b", "木"]
NAMES = st.sampled_from(AWKWARD) | st.text("a0é'\",;:()[]{}|\\#<&\t ", min_size=1).filter(
    lambda name: name == name.strip() and not name.startswith("#")
)


def as_csv(rows, _, **dialect):
    csv.writer(text := StringIO(), **dialect).writerows([("parent", "child", "reward"), *rows])
    return text.getvalue()


def as_json(rows, node):
    def nested(name, reward):
        below = [nested(child, value) for parent, child, value in rows if parent == name]
        return {"name": name, "value": reward, "children": below}

    return json.dumps(nested(node, None))


def as_newick(rows, node):
    below = [f"{as_newick(rows, child)}:{value}" for parent, child, value in rows if parent == node]
    label = "'" + node.replace("'", "''") + "'"
    return f"({','.join(below)}){label}" if below else label


def as_graph(rows):
    return nx.DiGraph((parent, child, {"weight": value}) for parent, child, value in rows)


WRITERS = {
    "tree.csv": as_csv,
    "tree.tsv": lambda rows, root: as_csv(rows, root, delimiter="\t"),
    "nested.json": as_json,
    "records.json": lambda rows, _: json.dumps(
        [{"parent": parent, "id": child, "value": value} for parent, child, value in rows]
    ),
    "links.json": lambda rows, _: json.dumps(nx.node_link_data(as_graph(rows), edges="links")),
    "tree.nwk": lambda rows, root: as_newick(rows, root) + ";",
    "tree.nex": lambda rows, root: f"#NEXUS\nbegin trees;\ntree t = {as_newick(rows, root)};\nend;",
}


@settings(max_examples=100)
@given(tree=trees(max_nodes=8), names=st.lists(NAMES, min_size=8, max_size=8, unique=True))
def test_awkward_names_give_the_same_walk_in_every_format(tmp_path, tree, names):
    name = dict(enumerate(names, 1))
    edges = zip(tree.parents, tree.nodes, tree.rewards.tolist(), strict=True)
    rows = [(name[parent], name[child], reward) for parent, child, reward in edges if parent]
    for file, write in WRITERS.items():
        (tmp_path / file).write_text(write(rows, name[tree.root]), encoding="utf-8")
        named = read_tree(tmp_path / file)
        walk = recursive_search(Tree(named.parents, -named.ranks()))
        assert list(map(named.name, walk)) == [name[node] for node in recursive_search(tree)], file
