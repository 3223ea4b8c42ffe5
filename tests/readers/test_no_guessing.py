"""A file with two readings is refused, and no part of a file is dropped."""

import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from support import trees

from innersearch import InputError, solve
from innersearch.readers.reader import read_tree

KEY = '<key id="r" for="{}" attr.name="reward">{}</key>'
TWO_EDGES = '<edge source="r" target="a"><data key="r">1</data></edge><edge source="r" target="b"/>'


@pytest.fixture
def saved(tmp_path):
    def save(suffix, content):
        path = tmp_path / f"tree{suffix}"
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return save


def family(a, b, **root):
    return {"name": "r", "children": [{"name": "a", **a}, {"name": "b", **b}], **root}


def graphml(body, keys="", more=""):
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}'
        f'<graph edgedefault="directed">{body}</graph>{more}</graphml>'
    )


def in_every_format(saved, a, b):
    """The children a and b, with these fields."""
    keys = list(a | b)
    yield saved(".json", family(a, b))
    yield saved(".yaml", family(a, b))
    yield saved(".txt", [{"parent": "r", "id": "a", **a}, {"parent": "r", "id": "b", **b}])
    rows = [["parent", "child", *keys], ["r", "a", *a.values()], ["r", "b", *b.values()]]
    yield saved(".csv", "\n".join(",".join(map(str, row)) for row in rows))
    graph = nx.DiGraph([("r", "a", a), ("r", "b", b)])
    yield graph
    yield saved(".links", nx.node_link_data(graph, edges="links"))
    yield saved(".graphml", "\n".join(nx.generate_graphml(graph)))
    yield saved(".dot", nx.nx_agraph.to_agraph(graph).to_string())
    notes = (",".join(f"{key}={value}" for key, value in each.items()) for each in (a, b))
    yield saved(".nwk", "(a[&{}],b[&{}])r;".format(*notes))


@pytest.mark.parametrize(
    "pair", [("size", "Q"), ("size", "rewrd"), ("value", "weight"), ("score", "rewrd")]
)
def test_two_readings_are_refused_in_every_format(saved, pair):
    a, b = dict(zip(pair, (9, 1), strict=True)), dict(zip(pair, (1, 9), strict=True))
    for source in in_every_format(saved, a, b):
        with pytest.raises(InputError) as refusal:
            read_tree(source)
        assert all(repr(name) in str(refusal.value) for name in pair), source
        assert [solve(source, reward=name).walk[1] for name in pair] == ["a", "b"], source


@pytest.mark.parametrize("other", ["Q", "value", "size"])
def test_a_field_called_reward_is_no_guess(saved, other):
    for source in in_every_format(saved, {other: 9, "reward": 1}, {other: 1, "reward": 9}):
        assert solve(source).walk[1] == "b", source


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".json", family({"size": 9, "stats": {"value": 1}}, {}), "'size'.*'stats.value'"),
        (".json", family({"value": 9, "data": {"value": 1}}, {}), "'value' and 'data.value'"),
        (".json", family({"value": 9}, {"reward": 1}), "'reward' and 'value'"),
        (".json", family({"value": {"Q": 1}}, {}), "'value' holds a list or an object"),
        (".json", family({"items": [{"name": "x"}]}, {}), "'items' seems to hold nodes"),
        (".json", family({"left": {"name": "x"}}, {}), "'left' seems to hold nodes"),
        (".json", {"name": "r", "child_stats": [family({}, {})]}, "'child_stats'"),
        (".json", {"name": "r", "child_stats": {"a": {"Q": 1}}}, "'child_stats'"),
        (".json", {"nodes": [{"id": "r"}], "links": [{}], "edges": [{}]}, "'edges' and 'links'"),
        (".json", '{"children": [{"Q": 1, "Q": 2}]}', "'Q' twice"),
        (".csv", "id,parent,value,target\n2,1,1,30\n3,1,2,50\n", "'target' and 'id'"),
        (".csv", "parent,child,reward,reward\nr,a,1,2\n", "both 'reward' and 'reward"),
        (".csv", "a,c,1\nparent,child,reward\nr,a,1\n", "row 1 could be the edge from 'a'"),
        (".csv", "parent,child,reward\n# 1,a,1\na,b,2\n", "row 2 could be the edge"),
        (".nwk", "(a:9[&reward=1],b:1[&reward=9])r;", "'length' and 'reward'"),
        (".dot", 'digraph { r -> a [label="0.2"]; r -> b [label="0.9"] }', "--reward label"),
        (".dot", "digraph { a [reward=1]; r -> a [weight=2] }", "'edge.weight' and 'node.reward'"),
        (".dot", "digraph { r -> a } r -> b", "more follows"),
        (".dot", 'digraph { r -> "a }', "not closed"),
        (".graphml", graphml('<node id="r"/>', more="<graph/>"), "there are 2"),
        (".graphml", graphml('<node id="r"/><hyperedge/>'), "hyperedge"),
        (".graphml", graphml('<node id="r"/><node id="r"/>'), "two nodes have the id 'r'"),
        (".graphml", graphml('<node id="r"><graph><node id="a"/></graph></node>'), "no edge"),
        (".yaml", "%YAML 1.3\n---\nname: r", "YAML 1.3"),
    ],
)
def test_a_refusal_names_both_readings_or_the_lost_part(saved, suffix, content, cause):
    with pytest.raises(InputError, match=cause):
        read_tree(saved(suffix, content))


@pytest.mark.parametrize(
    ("suffix", "content", "walk"),
    [
        (".json", family({"value": 1}, {}, _children=[{"name": "c", "value": 2}]), "rcrarbr"),
        (".json", family({"messages": [{"role": "user"}]}, {}, seed=3), "rarbr"),
        (".graphml", graphml(TWO_EDGES, KEY.format("all", "<default>5</default>")), "rbrar"),
        (".graphml", graphml(TWO_EDGES, KEY.format("edge", "<default/>")), "rarbr"),
        (
            ".graphml",
            graphml(
                '<node id="r"/><node id="g"><graph edgedefault="directed"><node id="a"/>'
                '<edge source="g" target="a"/></graph></node><edge source="r" target="g"/>'
            ),
            "rgagr",
        ),
        (".dot", "digraph { a; b; r -> b [reward=1]; r -> a [reward=1] }", "rbrar"),
        (".dot", "graph { r; a; b; c; c:n -- r -- {b a} }", "rcrbrar"),
        (".dot", 'digraph { r -> a [pos="1,2", color=3]; r -> b [penwidth=4] }', "rarbr"),
        (".dot", "digraph { r -> a; edge [weight=1e3]; r -> b }", "rbrar"),
        (
            ".dot",
            'digraph { charset="big-5"; r -> "%b"; r -> "木" + "林" }',
            ["r", "%b", "r", "木林", "r"],
        ),
    ],
)
def test_every_part_is_read(saved, suffix, content, walk):
    assert solve(saved(suffix, content)).walk == list(walk)


@given(tree=trees())
def test_a_graph_keeps_the_order_of_its_edges_and_not_of_its_nodes(saved, tree):
    edges = [(f"n{p}", f"n{c}") for p, c in zip(tree.parents, tree.nodes, strict=True) if p]
    nodes = [f"n{node}" for node in np.sort(tree.nodes)]
    links = [{"source": parent, "target": child} for parent, child in edges]
    elements = [f'<node id="{node}"/>' for node in nodes]
    elements += ['<edge source="{}" target="{}"/>'.format(*edge) for edge in edges]
    for path in (
        saved(".dot", f"digraph {{ {';'.join(nodes + [' -> '.join(e) for e in edges])} }}"),
        saved(".json", {"nodes": [{"id": node} for node in nodes], "links": links}),
        saved(".graphml", graphml("".join(elements))),
    ):
        assert [edge[:2] for edge in read_tree(path).edges[1:]] == edges
