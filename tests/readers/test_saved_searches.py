"""Trees as search programs save them, and `--reward`."""

import json
import resource
import subprocess
import sys

import networkx as nx
import pandas as pd
import pygraphviz
import pytest
from support import discovered

from innersearch import Controller, Dfs, InputError, Tree, solve
from innersearch.cli import main
from innersearch.readers.reader import read_tree

WALK, IN_FILE_ORDER = (
    ["home", "bike", "home", "bus", "home"],
    ["home", "bus", "home", "bike", "home"],
)


@pytest.fixture
def saved(tmp_path):
    def save(suffix, content):
        path = tmp_path / f"tree{suffix}"
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return save


def nested(bus, bike):
    return {"name": "home", "children": [{"name": "bus", **bus}, {"name": "bike", **bike}]}


def linked(on_nodes=({}, {}), on_links=({}, {})):
    ends = ["bus", "bike"]
    return {
        "nodes": [{"id": "home"}, *({"id": e, **x} for e, x in zip(ends, on_nodes, strict=True))],
        "links": [
            {"source": "home", "target": e, **x} for e, x in zip(ends, on_links, strict=True)
        ],
    }


def records(children_of_home):
    return [
        {"id": "home", "parent": None, "children": children_of_home},
        {"id": "bus", "parent": "home", "children": [], "reward": 2},
        {"id": "bike", "parent": "home", "children": [], "reward": 5},
    ]


def graphml(key, default=""):
    bike = "" if default else '<data key="k">5</data>'
    return (
        '<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        f'<key id="k" for="edge" attr.name="{key}" attr.type="double">{default}</key>'
        '<graph edgedefault="directed"><node id="home"/><node id="bus"/><node id="bike"/>'
        '<edge source="home" target="bus"><data key="k">2</data></edge>'
        f'<edge source="home" target="bike">{bike}</edge>'
        "</graph></graphml>"
    )


def dot(key):
    nodes = '0 [label="home"]; 1 [label=bus]; 2 [label="bike", width=3]'
    return f"// a plan\ndigraph {{ {nodes}; 0 -> 1 [{key}=2]; 0 -> 2 [{key}=5] }}"


def yaml(key):
    return f"name: home\nchildren:\n- name: bus\n  {key}: 2\n- {{name: bike, {key}: 5}}\n"


TREE = nested({"reward": 2}, {"reward": 5})


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".json", linked(on_links=({"data": {"reward": 2}}, {"data": {"reward": 5}}))),
        (".json", linked(on_nodes=({"attributes": {"score": 2}}, {"attributes": {"score": 5}}))),
        (".json", nested({"stats": {"reward": 2}}, {"reward": 5, "stats": {"reward": 5.0}})),
        (".json", {"version": 2, "tree": TREE}),
        (".json", {"run": {"seed": 1, "result": [TREE]}}),
        (".json", {"nodes": records(["bike", "bus"])}),
        (".json", records(["bus", "bike"])),
        (".dot", dot("weight")),
        (".txt", dot("reward")),
        (".gv", "digraph { edge [weight=5]; home -> bus [weight=2]; subgraph x { home -> bike } }"),
        (".graphml", graphml("reward")),
        (".xml", graphml("weight", default="<default>5</default>")),
        (".yaml", yaml("reward")),
        (".yaml", yaml("reward").replace("5", ".inf")),
        (
            ".yml",
            "- {id: home, parent: ~}\n- &a {id: bus, parent: home}\n- {<<: *a, id: bike, value: 1}",
        ),
    ],
)
def test_each_form_gives_the_walk(saved, suffix, content):
    assert solve(saved(suffix, content)).walk == WALK


@pytest.mark.parametrize(
    ("suffix", "content", "listed"),
    [
        (".json", nested({"N": 20, "Q": 0.2}, {"N": 10, "Q": 0.5}), "'N', 'Q' hold numbers"),
        (".json", nested({"stats": {"Q": 2}}, {"stats": {"Q": 5}}), "'stats.Q' holds"),
        (".json", linked(on_nodes=({"stats": {"Q": 2}}, {"stats": {"Q": 5}})), "'stats.Q' holds"),
        (".dot", dot("Q"), "'Q' holds"),
        (".graphml", graphml("Q"), "'Q' holds"),
        (".yaml", yaml("Q"), "'Q' holds"),
        (".nwk", "(bus[&Q=2],bike[&&NHX:Q=5])home;", "'Q' holds"),
    ],
)
def test_other_numbers_are_listed_and_can_be_named(saved, suffix, content, listed):
    path = saved(suffix, content)
    with pytest.raises(InputError, match=f"{listed}.*--reward none"):
        solve(path)
    assert solve(path, reward="none").walk == IN_FILE_ORDER
    assert solve(path, reward="Q").walk == solve(path, reward="q").walk == WALK
    with pytest.raises(InputError, match=r"--reward P: there is no such field; .*Q'"):
        solve(path, reward="P")


def test_a_named_reward_goes_before_the_usual_one(saved, capsys):
    table = pd.DataFrame(
        {"parent": "home", "child": ["bus", "bike"], "reward": [9, 1], "Q": [2, 5]}
    )
    graph = nx.from_pandas_edgelist(table, "parent", "child", True, nx.DiGraph)
    files = [
        saved(".csv", table.to_csv(index=False)),
        saved(".json", table.to_json(orient="records")),
        saved(".nwk", "(bus:9[&Q=2],bike[&Q=5]:1)home;"),
        saved(".txt", nested({"reward": 9, "Q": 2}, {"reward": 1, "Q": 5})),
    ]
    for source in (table, graph, list(table.itertuples()), *files):
        assert (solve(source).walk, solve(source, reward="Q").walk) == (IN_FILE_ORDER, WALK)
    assert solve(saved(".dot", dot("label")), reward="label").walk == WALK
    assert main(["solve", str(files[0]), "--reward", "Q", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["walk"] == WALK
    with pytest.raises(InputError, match="'Q' holds numbers; name the rewards with --reward"):
        solve(table.drop(columns="reward"))


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".json", records(["bus"]), "'bike' has the parent 'home', whose children leave it out"),
        (".json", records(["bus", "bike", "car"]), "'home' lists the child 'car'"),
        (".json", {"old": TREE, "new": TREE}, "both 'old' and 'new' hold a tree"),
        (".json", nested({"reward": 1, "data": {"reward": 2}}, {}), "'reward' and 'data.reward'"),
        (".gexf", '<?xml version="1.0"?>\n<gexf></gexf>', "we do not read GEXF"),
        (".gml", "graph [\n  node [ id 0 ]\n]", "we do not read GML"),
        (".json", {"name": "r", "children": {"a": {"reward": 1}}}, "children are not a list"),
        (".yaml", "name: !!python/tuple [1]", "safe_dump"),
        (".pkl", "x", r"we do not read \.pkl"),
        (".dot", "digraph { a -> }", "not DOT"),
        (".dot", "digraph { a -> b }\ndigraph { a -> c }", "one graph"),
        (".dot", "digraph { a -> b; a -> b }", "listed again"),
        (".dot", "digraph {" + "a->b;" * 70_000 + "}", "limit of 65,534"),
        (".dot", "digraph {" + "{" * 50_000 + "}" * 50_000 + "}", "nested deeper"),
        (".graphml", "<graphml><graph>", "not GraphML"),
        (".graphml", "<graphml>" + "<node />" * 70_000, "limit of 65,534"),
        (".yaml", "name: a\n children: b: c", "line 2: not YAML"),
        (".yaml", "- " * 25_000 + "a", "nested deeper"),
        (".yaml", "name: a\n" + "#" * 2**21, "YAML has a limit"),
        (".yaml", "&a {name: a, children: [*a]}", "aliases"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(saved, suffix, content, cause):
    with pytest.raises(InputError, match=cause):
        read_tree(saved(suffix, content))


def test_a_small_file_cannot_blow_up(saved):
    aliases = "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
    entities = "".join(f'<!ENTITY a{n} "{f"&a{n - 1};" * 9}">' for n in range(1, 30))
    group = " ".join(f"n{n}" for n in range(30_000))
    files = [
        saved(".yaml", f"a0: &a0 x\n{aliases}name: r\nchildren: *a29"),
        saved(".graphml", f'<!DOCTYPE g [<!ENTITY a0 "x">{entities}]><graphml>&a29;</graphml>'),
        saved(".dot", f"digraph {{ {{{group}}} -> {{{group}}} }}"),
    ]
    program = (
        "import sys; from innersearch.cli import main; [main(['solve', x]) for x in sys.argv[1:]]"
    )

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    finished = subprocess.run(
        [sys.executable, "-c", program, *files],
        preexec_fn=cap_memory,
        capture_output=True,
        text=True,
    )
    for line, cause in zip(
        finished.stderr.splitlines(), ["aliases", "entities", "group"], strict=True
    ):
        assert cause in line


NAMES = ['say "hi"', "l'été", "two\nlines", "a -> b; // no", "007"]


def test_awkward_names_survive(tmp_path):
    graph, drawn = nx.DiGraph(), pygraphviz.AGraph(directed=True)
    drawn.add_node("root", label="r")
    for place, name in enumerate(NAMES):
        graph.add_edge("r", name, weight=-place)
        drawn.add_node(place, label=name.replace("\n", "\\n"))
        drawn.add_edge("root", place, reward=-place)
    nx.write_graphml(graph, tmp_path / "a.graphml")
    nx.nx_agraph.write_dot(graph, tmp_path / "b.dot")
    drawn.write(tmp_path / "c.dot")
    for path in tmp_path.iterdir():
        assert solve(path).walk[1::2] == NAMES, path


def test_an_edges_label_is_not_its_childs(tmp_path):
    graph = nx.DiGraph([(0, 1, {"label": "2"}), (0, 2, {"label": "5"})])
    graph.add_nodes_from([(0, {"label": "home"}), (1, {"label": "bus"}), (2, {"name": "bike"})])
    nx.write_graphml(graph, tmp_path / "a.graphml")
    assert solve(tmp_path / "a.graphml", reward="label", goal="bike").walk == ["0", "2"]


def test_labels_that_repeat_stay_labels(saved):
    solution = solve(saved(".dot", "digraph { 1 [label=x]; 2 [label=x]; 0 -> {1 2} }"))
    assert (solution.walk, solution.labels) == (["0", "1", "0", "2", "0"], {"1": "x", "2": "x"})


def test_yaml_keeps_names_and_digits_as_written(saved):
    text = (
        "name: no\nchildren: [{name: 007, reward: 1.0}, {name: 7, reward: 1.00000000000000000001}]"
    )
    assert solve(saved(".yaml", text)).walk == ["no", "7", "no", "007", "no"]


@pytest.mark.parametrize("quote", ['"', ""])
def test_a_name_may_start_with_a_hash(saved, quote):
    rows = ["# a remark", "home,bus,2", f"{quote}# 1 bus{quote},stop,1", "home,# 1 bus,5"]
    text = "\n".join(["parent,child,reward", *rows])
    assert solve(saved(".csv", text)).walk[:3] == ["home", "# 1 bus", "stop"]


def test_no_other_row_is_skipped_in_silence(saved):
    text = "My plan\n\n# a remark\nparent,child,reward\na,b,1\nparent,child,reward\n# a,c,2\n"
    assert [note.rpartition(" from ")[2] for note in solve(saved(".csv", text)).notes[1:]] == [
        "row 1 on.",
        "row 6 on.",
        "row 7 on.",
    ]


def test_nexus_says_when_its_leaves_keep_their_numbers(saved):
    data = "begin data; matrix bus AC bike AG; end;"
    text = f"#NEXUS\n{data}\nbegin trees; tree t = (1:2,2:5)home; end;"
    assert "keep their numbers" in solve(saved(".nex", text)).notes[-1]


def test_a_tree_and_a_controller_can_be_given():
    tree, walk = Tree([0, 7, 7], [0, 2, 5], nodes=[7, 3, 4]), [7, 4, 7, 3, 7]
    built = Controller(Dfs(nodes=3, dimension=16, reward_bound=1, reward_gap=1))
    for weights in (None, built, Controller.load(discovered("dfs"))):
        assert solve(tree, weights=weights).walk == walk
    assert not solve(tree, weights=built.without("route", on="state")).matches_teacher
