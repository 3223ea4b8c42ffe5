from innersearch.experiments.heads.attention import attention
from innersearch.experiments.heads.figures import STEP


def test_the_readmes_picture_says_what_the_heads_really_read():
    table = attention()
    read = table[(table["step"] == STEP) & (table["weight"] > 0.9)]
    assert read.groupby("head")["label"].agg(list).to_dict() == {
        "visited": ["0→1 (0)", "1→2 (2)", "2→5 (3)"],
        "route": ["2→4 (1)"],
        "forward": ["2→4 (1)"],
        "backtrack": ["at 1"],
    }
    written = table[table["step"] == STEP + 1].sort_values("source").iloc[-1]
    assert (written["parent"], written["node"]) == (2, 4)
