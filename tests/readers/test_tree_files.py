import json
import re

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from innersearch import InputError, solve
from innersearch.cli import main
from innersearch.readers.reader import read_tree

WALK = ["r", "é", "r", "a", "c", "a", "r"]
CLEAN = "parent,child,reward\nr,a,1.5\nr,é,10\na,c,-2\n"
NESTED = '{"name":"r","children":[{"name":"a","value":1.5,"children":[{"name":"c"}]},{"name":"é","value":10}]}'  # noqa: E501
NEWICK = "((c:-2)a:1.5,é:10)r;"


@pytest.fixture
def saved(tmp_path):
    def save(content, suffix=".csv", encoding="utf-8"):
        path = tmp_path / f"tree{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("text", "suffix"), [(CLEAN, ".csv"), (NESTED, ".JSON"), (NEWICK, ".txt")])
def test_encodings_and_line_ends(saved, text, suffix, encoding, newline):
    mark = "\ufeff" if encoding == "utf-16-be" and "\n" not in text else ""  # one line needs it
    content = mark + text.replace("\n", newline)
    assert solve(saved(content, suffix, encoding)).walk == WALK


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [NEWICK, NEWICK.replace("é", "e")])
def test_one_line_of_utf_16_without_a_mark_is_refused_and_not_misread(saved, text, encoding):
    with pytest.raises(InputError):
        solve(saved(text, ".txt", encoding))


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("sep=;\nSource;TARGET;Weight\nr;a;1,5\n;;\n\nr;é;1.000,0\na;c;−2\n", ".csv"),
        ("Parent and child\n\nparent\tchild\tscore\tnote\nr\ta\t1.5\tx\nr\té\t1e1\na\tc\n", ".tsv"),
        (",parent,child,value\n0,,r,\n1,r,a,1.5\n2,r,é,10\n3,a,c,NA\n", ".csv"),
        ('"parent","child","reward"\n"1","r","a",1.5\n"2","r","é",10\n"3","a","c",0\n', ".csv"),
        (
            '# trial 3\nid, Parent ID, reward (points),\na, r, "1,500.5",\né, r, inf,\nc, a,,\n',
            ".csv",
        ),
        ("parent,child\nr,e\u0301\nr,a\na,c\n", ".csv"),
        ("# parent, child, reward\nparent,child\n# best, then worst\nr,é\nr,a\na,c\n", ".csv"),
        ('parent,child,label\nr,é,"two\nlines"\nr,a\na,c\n', ".csv"),
        (
            '{"id":"r","_children":[{"data":{"id":"a","reward":null,"size":9},"children":{"id":"c"}},'
            '{"id":"é","reward":2}]}',
            ".json",
        ),
        ("parent child reward\nr   a  15%\nr   é  0.2\na   c  0\n", ".txt"),
        ("parent,child\nr,\nr,é\nparent,child\nr,a\n# done\na,c\n", ".csv"),
        ("parent,child,reward\nr,a,1e400\nr,é,1.00000000000000000001e400\na,c,0\n", ".csv"),
        (
            '[{"ID":"r","children":[{"id":"a","children":[{"id":"c","children":null}]},'
            '{"id":"é","reward":"-3","children":[]}]}]',
            ".json",
        ),
        ("[&R] (\n (c)'a'[a comment; (odd)] : 1.5e0,\n é:10 )r", ".tre"),
    ],
)
def test_files_as_people_save_them(saved, text, suffix):
    assert solve(saved(text, suffix)).walk == WALK


def test_names_are_text_and_ties_keep_their_order(saved):
    solution = solve(saved("parent,child,reward,label\n0,NA,,x\n0,007,1\n0,7,1.0\n0,=1+1,2\n"))
    assert solution.walk[1::2] == ["=1+1", "007", "7", "NA"]
    assert solution.labels == {"NA": "x"}
    assert "rank among its siblings" in solution.notes[0]


@pytest.mark.parametrize("name", ["€5", "≥5", "½", "木"])
def test_valid_utf_8_is_never_taken_for_something_else(saved, name):
    assert solve(saved(f"parent,child\nr,{name}\n")).walk[1] == name


def test_parents_that_pandas_wrote_as_floats(saved):
    text = pd.DataFrame({"id": [1, 2], "parent": [None, 1], "score": [0, 1]}).to_csv()
    assert solve(saved(text)).walk == ["1", "2", "1"]


def test_a_tree_without_rewards_says_so(saved):
    solution = solve(saved("(,,(,));", ".nwk"))
    assert len(set(solution.walk)) == 6
    assert solution.notes[0].startswith("No rewards were found")


def test_unnamed_and_repeated_nodes_get_stable_ids(saved):
    assert solve(saved("(x:4,x:3,'x#2':2,:1);", ".nwk")).walk[1::2] == ["x", "x#2'", "x#2", "#5"]


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("parent,child\na,b\nb,c\nc,a\n", ".csv", "row 4: the edge from 'c' to 'a' closes a cycle"),
        ("parent,child\nr,a\nx,y\ny,x\n", ".csv", "row 4: the edge from 'y' to 'x' closes a cycle"),
        ("parent,child\nr,a\na,b\nb,a\n", ".csv", "row 4: the edge from 'b' to 'a' closes a cycle"),
        ("parent,child\nr,a\na,a\n", ".csv", "row 3: 'a' is its own parent"),
        (CLEAN + "r,b;2\n", ".csv", "row 5: 'b;2' looks like two cells"),
        ("parent,child,reward\nr,,1\nr,,2\n", ".csv", "the column of the children is empty"),
        ('{"nodes":[{"id":"r"}],"links":[{"target":"r"}]}', ".json", "has no 'source'"),
        ('{"nodes":[{"id":"r"},{"id":"z"}],"links":[]}', ".json", "'r' has no edge"),
        ("((a:1,b:2):1,c:3", ".nwk", "cut short"),
        ("('Ohia:1,b:2)r;", ".nwk", "apostrophe"),
        ("(a[:1,b:2)r;", ".nwk", "comment"),
        ("#NEXUS\nbegin data;\nend;", ".nex", "holds no tree"),
        ('{"learner":{}}', ".json", "whole XGBoost model"),
        (
            '{"nodes":[{"id":"a"}],"links":[{"source":"a","target":"b"}]}',
            ".json",
            "link 1 names 'b'",
        ),
        (
            "title\nparent,child\nr,a\nr,b\n\na,b\n",
            ".csv",
            r"row 6: 'b' has two parents: 'a', and 'r' \(row 4",
        ),
        ("parent,child\nr,a\nr,a\n", ".csv", "row 3: .*'a'.* listed again"),
        ("parent,child\nr,a\n007,b\n", ".csv", r"row 3: two roots: '007', and 'r' \(row 2"),
        (CLEAN + "r,d,high\n", ".csv", "row 5: the reward 'high' is not a number"),
        (CLEAN + "r,d,1,5\n", ".csv", "row 5: '5' lies past the last heading"),
        (CLEAN + 'r,d,"1,5"\n', ".csv", "row 5: .* mix decimal marks"),
        (CLEAN + 'r,"d,1\nr,e,2\n', ".csv", "row 5: a quotation mark is not closed"),
        ('parent,child,label\nr,a,"\nr,b,"\n', ".csv", "row 2: a quotation mark"),
        ('{"children":[{"name":"a","childern":[{}]}]}', ".json", "'a' has 'childern'"),
        ('{"children":{"a":{},"b":{}}}', ".json", "not a list"),
        ("(a:1:2,b);", ".nwk", "two branch lengths"),
        (CLEAN + "a,,3\n", ".csv", "row 5: the child is blank"),
        ('parent,child,reward\nr,a,"1,234"\nr,b,5\n', ".csv", "row 2: .*'1,234'.* thousands"),
        ("parent,child,score,weight\nr,a,1,2\n", ".csv", "row 1: both 'score' and 'weight'"),
        ("parent,child,rewrad\nr,a,5\n", ".csv", "'rewrad' holds numbers"),
        ("parent,child,rewrad,size\nr,a,5,1\n", ".csv", "'rewrad' holds numbers"),
        ("r,a,1\n", ".csv", "no header row"),
        ("parent,child,reward\n", ".csv", "no edges"),
        ("", ".csv", "empty"),
        ("\ufeff \n", ".json", "empty"),
        (
            '{"name":"r","children":[{"name":"a","value":true}]}',
            ".json",
            "node 'a': the reward 'true'",
        ),
        ('{"name":"r",\n"children":[{},]}', ".json", "line 2: not JSON"),
        ('{"nodes":[],"links":[]}', ".json", "no nodes"),
        ('{"tree":{"name":"r"}}', ".json", "no 'children', only 'tree'"),
        ('[{"name":"a"},{"name":"b"}]', ".json", "one root.*'a' and 'b'"),
        ('{"children":[{}],"children":[]}', ".json", "twice"),
        ("(a:high,b);", ".nwk", "node 'a': the reward 'high'"),
        ("(a:1,5,b:2,5);", ".nwk", "decimal comma"),
        ("(a,b);(c,d);", ".nwk", "there are 2"),
        ("((a,b);", ".nwk", "not Newick"),
        pytest.param("(" * 12_000 + "a" + ")" * 12_000, ".nwk", "nested deeper", id="deep newick"),
        pytest.param(
            '{"children":[' * 30_000 + "]}" * 30_000, ".json", "nested deeper", id="deep json"
        ),
        pytest.param("(" + "," * 70_000 + ");", ".nwk", "limit of 65,534 nodes", id="wide"),
        pytest.param(" " * (2**24 + 1), ".csv", "larger than the limit", id="large"),
    ],
)
def test_a_fault_exits_2_and_names_the_file_and_the_place(saved, capsys, text, suffix, message):
    path = saved(text, suffix)
    assert main(["solve", str(path), "--json"]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert str(path) in error
    assert re.search(message, error)


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("parent,child\n" + "".join(f"{n},{n + 1}\n" for n in range(5000)), ".csv"),
        ('{"children":[' * 5000 + "{}" + "]}" * 5000, ".json"),
        ("(" * 5000 + "a" + ")" * 5000 + ";", ".nwk"),
    ],
    ids=["csv", "json", "newick"],
)
def test_a_chain_of_five_thousand(saved, text, suffix):
    assert read_tree(saved(text, suffix)).parents.tolist() == list(range(5001))


PIECES = [*"(){}[],;:\"'\t\n\r\\ #.-%\0é0123ab", "e9", "null", "true", "inf", '"children":', '"name":', '"value":']  # fmt: skip # noqa: E501


@pytest.mark.parametrize(
    ("clean", "suffix"), [(CLEAN, ".csv"), (NESTED, ".json"), (NEWICK, ".nwk")]
)
@settings(max_examples=250)
@given(data=st.data())
def test_any_bytes_give_a_tree_or_a_clear_error(saved, clean, suffix, data):
    start = data.draw(st.integers(0, len(clean)))
    end = data.draw(st.integers(start, len(clean)))
    noise = data.draw(st.binary() | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
    path = saved(clean[:start].encode() + noise + clean[end:].encode(), suffix)
    try:
        tree = read_tree(path)
    except InputError as error:
        message = str(error)
    else:
        message = f"{path}: read"
        assert nx.is_arborescence(nx.DiGraph((p, c) for c, p in enumerate(tree.parents, 1)))
    assert message.startswith(f"{path}: ")


def test_python_objects_keep_their_nodes():
    edges, walk = [(0, 1, 0.5), (0, (2, 3), 2), (1, 4, None)], [0, (2, 3), 0, 1, 4, 1, 0]
    frame = pd.DataFrame(edges, columns=["Source", "Target", "score"])
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges)
    on_nodes = nx.Graph(edge[:2] for edge in edges)
    nx.set_node_attributes(on_nodes, {child: reward for _, child, reward in edges}, "reward")
    for source in (edges, iter(edges), frame, graph, on_nodes):
        assert solve(source).walk == walk
    assert json.dumps(solve(pd.DataFrame({"parent": [1], "child": [2]})).walk) == "[1, 2, 1]"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([("a", "b", "high")], "edge 1: the reward 'high'"),
        (["ab"], "edge 1: expected"),
        (pd.DataFrame({"u": [1], "v": [2]}), "no columns parent and child"),
        (nx.cycle_graph(3), "two parents"),
        (nx.empty_graph(2, nx.DiGraph), "two roots"),
        (7, "not int"),
        ({("r", "a"): 1}, "not dict"),
    ],
)
def test_a_faulty_object_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        solve(source)
