"""The model never answers a bad prompt with a walk."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from innersearch.cli import main
from innersearch.language.llama.runtimes import LlamaCpp, Transformers
from innersearch.language.words import Language
from innersearch.trees.tree import random_tree

pytestmark = pytest.mark.xdist_group("llama")
needs_llama_cpp = pytest.mark.skipif(not shutil.which("llama-cli"), reason="llama.cpp is absent")

LANGUAGE = Language(nodes=2046, levels=10)
EXAMPLE, WALK = "<top> a 0, a b 3, a c 5, b d 1 <go>", [*"acabdba", "</s>"]
ERROR = ["<error>", "</s>"]
BAD = [
    "<top> a 0, a b 3, a c 3 <go>",
    "<top> a 0, a b 3, a c 10 <go>",
    "<top> a 0, a b 3, a C 5 <go>",
    "<top> a 0, a b 3, a zzz 5 <go>",
    "<top> a 0, a b 3, a c 5, c b 1 <go>",
    "<top> a 0, a b 3, a b 5 <go>",
    "<top> a 0, a b 3, b a 5 <go>",
    "<top> a 0, <top> b 1 <go>",
    "a b 3, a c 5 <go>",
    "<top> a 0, a <top> 5 <go>",
    "<top> a 0, a 5 <go>",
    "<top> a 0, a a b 5 <go>",
    "<top> a 0, a b <go>",
    "<top> a 0, a <s> a b 1 <go>",
    "a a b 3, <top> a 0 <go>",
    "b 3, <top> a 0 <go>",
    "3, <top> a 0 <go>",
    "<top> a 0 <go> a b 3 <go>",
    "<top> a 0, a b 1 <go> b",
    "<top> a 0, a b 1",
    "<go>",
]


@pytest.mark.parametrize("with_start", [True, False])
def test_a_bad_prompt_gives_the_error_and_ends(any_precision, with_start):
    assert [prompt for prompt in BAD if any_precision(prompt, 4, with_start) != ERROR] == []


def test_a_good_prompt_needs_no_start(any_precision):
    for prompt in (EXAMPLE, "a b 3, a c 5, b d 1, <top> a 0 <go>"):
        assert any_precision(prompt, 12, with_start=False) == WALK


def right_walk(words):
    """Of all that hangs from the root, by a plain parser. None if the text does not say."""
    text = " ".join(words)
    if not re.fullmatch(r"((<top>|[a-z]) [a-z] \d,? )+<go>( [a-z])?", text):
        return None
    triples = {(p, c, int(r)) for p, c, r in re.findall(r"(\S+) ([a-z]) (\d)", text)}
    roots = {child for parent, child, _ in triples if parent == "<top>"}
    edges = {(p, c, 0 if p == "<top>" else r) for p, c, r in triples}

    def below(node):
        children = sorted(((r, c) for p, c, r in edges if p == node), reverse=True)
        has_tie = len({reward for reward, _ in children}) < len(children)
        if has_tie or sum(child == node for _, child, _ in edges) > 1:
            raise ValueError
        return [node, *(step for _, child in children for step in (*below(child), node))]

    try:
        (root,) = roots
        walk = [*below(root), "</s>"]
    except ValueError:
        return None
    return walk if words[-1] == "<go>" else walk[1:] if words[-1] == root else None


def mutated(words, rng):
    strays = [*"abcdefg0129", "1,", "<top>", "<go>", "10", "-1", "B", "é", ","]
    words, (place, other) = list(words), rng.integers(len(words), size=2)
    match rng.integers(5):
        case 0:
            del words[place : place + rng.integers(1, 4)]
        case 1:
            words.insert(rng.integers(len(words) + 1), rng.choice(strays))
        case 2:
            words[place], words[other] = words[other], words[place]
        case 3:
            words[place:place] = words[other : other + 3]
        case 4:
            words[place] = rng.choice(list("0123" if words[place][0].isdigit() else "abcdefg"))
    return words


def test_any_mutation_gives_the_error_or_the_right_walk(stock):
    rng, answers = np.random.default_rng(0), []
    for _ in range(150):
        words = LANGUAGE.prompt(random_tree(int(rng.integers(2, 6)), rng)).split()
        for _ in range(rng.integers(1, 3)):
            words = mutated(words, rng)
        answers.append(stock(" ".join(words), 16, with_start=bool(rng.integers(2))))
        assert answers[-1] in (ERROR, right_walk(words)), words
    assert 10 <= sum(answer != ERROR for answer in answers) <= 100


@pytest.mark.parametrize("base", [1e4, 5e5])
def test_a_runtime_that_loses_the_rotary_base_gets_the_error(folder, tmp_path, base):
    """transformers 4 takes 10,000 from a config that version 5 has saved."""
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.gguf"))
    config = copy / "config.json"
    config.write_text(config.read_text().replace("1e+38", str(base)))
    model = Transformers(copy)
    long = LANGUAGE.prompt(random_tree(100, np.random.default_rng(0), max_children=4))
    assert [model(prompt, 4) for prompt in ("<top> a 0 <go>", EXAMPLE, long)] == [ERROR] * 3


@pytest.mark.parametrize(("levels", "exact"), [(17, "float16"), (49, "float32")])
def test_too_low_a_precision_gets_the_error(folder, tmp_path, levels, exact):
    assert main(["compile", str(tmp_path), "--nodes", "9", "--levels", str(levels)]) == 0
    lower = "bfloat16" if exact == "float16" else "float16"
    assert [Transformers(tmp_path, each)(EXAMPLE, 9) for each in (exact, lower)] == [WALK, ERROR]


def test_the_chat_template_passes_the_text_through(stock):
    messages = [{"role": "user", "content": f"{EXAMPLE}\n"}]
    assert stock.tokenizer.apply_chat_template(messages, tokenize=False) == EXAMPLE


@needs_llama_cpp
def test_llama_cpp_gives_the_error_too(folder):
    model = LlamaCpp(folder / "dfs.gguf")
    for prompt in (*BAD[:5], EXAMPLE.replace(", ", ",  "), EXAMPLE.replace(", ", ",\n")):
        assert model(prompt, 12) == ERROR, prompt
    assert model(EXAMPLE, 12) == WALK


@needs_llama_cpp
def test_llama_cli_gives_the_walk(folder):
    command = ["llama-cli", "--model", folder / "dfs.gguf", "--temp", "0", "--single-turn"]
    written = subprocess.check_output([*command, "--prompt", EXAMPLE], text=True, timeout=60)
    assert "a c a b d b a" in written
