"""The compiled folder in the real transformers, with none of our code in the forward pass."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, documented_code, recursive_search, trees

from innersearch import Tree
from innersearch.cli import main
from innersearch.language.llama.program import Program
from innersearch.language.llama.runtimes import LLAMA_CPP
from innersearch.language.words import Language
from innersearch.transformer.reference import Reference
from innersearch.trees.tree import sibling_ranks

pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
gguf = pytest.importorskip("gguf", reason="innersearch[llama] is not installed")
pytestmark = pytest.mark.xdist_group("llama")

LANGUAGE = Language(nodes=2046, levels=10)
EXAMPLE = "<top> a 0, a b 3, a c 5, b d 1 <go>"
TREE = Tree([2, 0, 1, 1, 1, 2, 4], [9, 3, 0, 9, 4, 8, 0], [5, 1, 2, 3, 4, 6, 7])


def words(walk):
    return [*(LANGUAGE.names[node - 1] for node in walk), "</s>"]


@settings(max_examples=10)
@given(tree=trees(max_nodes=11), seed=st.integers(0, 1000))
def test_generate_gives_the_walk_and_stops(any_precision, tree, seed):
    name = np.r_[0, 1 + np.random.default_rng(seed).permutation(LANGUAGE.nodes)]
    tree = Tree(
        name[tree.parents], 9 - sibling_ranks(tree.parents, -tree.rewards), name[tree.nodes]
    )
    assert any_precision(LANGUAGE.prompt(tree), 30) == words(recursive_search(tree))


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("<top> zz 7 <go>", "zz </s>"),
        (f"  {EXAMPLE.replace(', ', ',   ')}\n", "a c a b d b a </s>"),
        (f"{EXAMPLE} a c a", "b d b a </s>"),
        (f"{EXAMPLE[:-5]}, x y 3, y x 3 <go>", "a c a b d b a </s>"),
    ],
)
def test_prompts_at_the_edges_of_the_language(stock, prompt, answer):
    assert stock(prompt, 12) == answer.split()


def test_a_padded_batch_gives_each_walk(stock):
    inputs = stock.tokenizer([EXAMPLE, "<top> q 0 <go>"], padding=True, return_tensors="pt")
    outputs = stock.model.generate(**inputs, max_new_tokens=12)[:, inputs["input_ids"].shape[1] :]
    assert stock.tokenizer.batch_decode(outputs, skip_special_tokens=True) == ["a c a b d b a", "q"]


def test_the_residual_stream_is_the_dense_references_after_each_search_layer(stock):
    program, ours, theirs = Program(LANGUAGE), [], []
    reference = Reference(program.policy.weights())
    for ffn, layer in zip(reference.ffns, stock.model.model.layers[1:], strict=True):
        ffn.register_forward_hook(lambda _, __, output: ours.append(output))
        layer.register_forward_hook(lambda _, __, output: theirs.append(output[0]))
    centred = Tree(TREE.parents, TREE.rewards - program.middle_level, TREE.nodes)
    tokens, _ = program.policy.teacher_forced(centred, program.dictionary)
    walk = words(recursive_search(TREE))[:-1]
    with torch.no_grad():
        reference(tokens[: len(TREE) + len(walk)])
        stock.model(
            **stock.tokenizer(" ".join([LANGUAGE.prompt(TREE), *walk]), return_tensors="pt")
        )

    # The rewards' places, and then the walk's but the last, at which there is no grandparent.
    places = [*range(3, 3 * len(TREE) + 1, 3), *range(-len(walk), -1)]
    assert len(ours) == 4
    # The last MLP computes only the next node.
    compared = [*[slice(program.policy.layout.width)] * 3, program.next_node.place]
    for wanted, found, part in zip(ours, theirs, compared, strict=True):
        np.testing.assert_allclose(found[places, part], wanted[:-1, part], rtol=0, atol=1e-4)


def test_silencing_the_head_that_the_card_names_breaks_the_same_step(folder, stock):
    card = (folder / "README.md").read_text(encoding="utf-8")
    layer, head = map(int, re.search(r"`worst_visited` \| (\d) \| (\d)", card).groups())
    size = stock.model.config.head_dim
    output = stock.model.model.layers[layer].self_attn.o_proj.weight
    output.data[:, head * size : (head + 1) * size] = 0
    program = Program(LANGUAGE)
    ablated = program.controller().without("worst_visited")
    for tree in (TREE, Tree([0, 1, 2, 3, 3], [0, 1, 2, 3, 4])):
        run = ablated.run(Tree(tree.parents, tree.rewards - program.middle_level, tree.nodes))
        step, generated = run.first_wrong.number, stock(LANGUAGE.prompt(tree), 14)
        assert generated[: step + 1] == words(run.walk)[: step + 1]
        assert generated[step] != words(recursive_search(tree))[step]


def test_the_gguf_file_holds_the_same_model(folder, stock):
    reader = gguf.GGUFReader(folder / "dfs.gguf")
    tensors = {tensor.name: tensor.data for tensor in reader.tensors}
    key = stock.model.model.layers[4].self_attn.k_proj.weight.detach().half().numpy()
    assert len(tensors) == len(stock.model.state_dict())
    assert np.array_equal(
        tensors["blk.4.attn_k.weight"][[126, 127]], key[[63, 63 + stock.model.config.head_dim // 2]]
    )
    tokens = reader.fields["tokenizer.ggml.tokens"].contents()
    assert tokens == stock.tokenizer.convert_ids_to_tokens(range(len(stock.tokenizer)))


@pytest.mark.skipif(not shutil.which(LLAMA_CPP), reason="llama.cpp is not installed")
def test_llama_cpp_walks_too():
    script = [sys.executable, ROOT / "scripts/check_llama.py", "llama.cpp"]
    assert subprocess.run([*script, "--trees", "4", "--largest", "30"]).returncode == 0


def test_the_documented_lines_run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    exec(documented_code("llama.md")[0], {})
    assert capsys.readouterr().out == f"<s> {EXAMPLE} a c a b d b a</s>\n"


def test_plain_generate_gives_a_long_walk_whole(folder):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tree, tokenizer = Tree(range(14), np.zeros(14)), AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer(LANGUAGE.prompt(tree), return_tensors="pt")
    written = AutoModelForCausalLM.from_pretrained(folder).generate(**prompt)
    assert written.shape[1] - prompt["input_ids"].shape[1] == 2 * 14


def test_the_card_says_what_other_runtimes_need(folder):
    card = (folder / "README.md").read_text()
    assert all(words in card for words in ("--dtype float32", "Import the GGUF", "version 4"))


def test_a_later_tokenizers_gets_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("innersearch.language.llama.runtimes.version", lambda _: "1.0.1")
    assert main(["compile", str(tmp_path / "new")]) == 2
    assert "tokenizers<1" in capsys.readouterr().err
