"""The proof of a whole Llama from its folder, held to what transformers really computes."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from support import LANGUAGE_MODEL, recursive_search

from innersearch import Controller, prove, random_trees
from innersearch.cli import main
from innersearch.language.llama.runtimes import Transformers, until_it_strays
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.words import Language
from innersearch.trees.sampling import renamed
from innersearch.trees.specs import DFS

pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
from innersearch.language.llama.folder import write_checkpoint
from innersearch.language.proving.folders import contexts
from innersearch.language.proving.folders.attention import after_heads
from innersearch.language.proving.folders.places import read_places
from innersearch.language.proving.folders.proof import prove_folder
from innersearch.language.proving.folders.settings import read_config, read_words
from innersearch.language.proving.folders.tensors import read_llama
from innersearch.language.proving.folders.tokens import PATTERNS, after_mlp, embedded

pytestmark = pytest.mark.xdist_group("proved folder")

LANGUAGE = Language(nodes=200, levels=10)
BLOCKS = [
    "input_layernorm",
    "post_attention_layernorm",
    *(f"self_attn.{name}_proj" for name in "qkvo"),
    *(f"mlp.{name}_proj" for name in ("gate", "up", "down")),
]
TENSORS = ["model.embed_tokens", "model.norm", "lm_head"]
TENSORS += [f"model.layers.{layer}.{block}" for layer in range(4) for block in BLOCKS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama") / "proved"
    weights = Controller.load(LANGUAGE_MODEL).network.final_weights()
    write_checkpoint(folder, TrainedProgram(LANGUAGE, weights, DFS))
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    """Its files are links, so an edit replaces one. They are large, so they go afterwards."""
    for path in folder.iterdir():
        (tmp_path / path.name).symlink_to(path)
    yield tmp_path
    shutil.rmtree(tmp_path)


def edit_tensor(folder, name, change):
    path = folder / "model.safetensors"
    tensors = safetensors.numpy.load_file(path)
    change(tensors[f"{name}.weight"])
    path.unlink()
    safetensors.numpy.save_file(tensors, path, {"format": "pt"})


def edit_text(folder, name, change):
    text = (folder / name).read_text("utf-8") if (folder / name).exists() else ""
    (folder / name).unlink(missing_ok=True)
    (folder / name).write_text(change(text), encoding="utf-8")


def scaled_by(factor):
    return lambda tensor: np.multiply(tensor, factor, out=tensor)


def trees_of(count, nodes):
    rng = np.random.default_rng(0)
    trees = random_trees(count, nodes, children=10, levels=10, seed=rng)
    return [renamed(tree, LANGUAGE.nodes, rng) for tree in trees]


def walk_of(tree):
    return " " + " ".join(LANGUAGE.names[node - 1] for node in recursive_search(tree))


def walks_rightly(folder):
    llama = Transformers(folder)
    tokenizer = llama.tokenizer.backend_tokenizer
    return all(
        until_it_strays(llama.model, tokenizer, LANGUAGE.prompt(tree), walk_of(tree))
        == walk_of(tree).lstrip() + "</s>"
        for tree in trees_of(2, 12)
    )


def context_of(words, place):
    """Return a word's context, from the text alone."""

    def kind(word):
        special = {"<s>": contexts.START, "<top>": contexts.TOP, "<go>": contexts.GO, None: None}
        return special.get(word, contexts.REWARD if word and word[0].isdigit() else contexts.NAME)

    three = [words[place - back] if back <= place else None for back in range(3)]
    level = int(words[place][0]) if words[place][0].isdigit() else None
    return contexts.Context(*map(kind, three), level, "<go>" in words[: place + 1])


def test_real_tokens_lie_within_the_proofs_ranges_after_each_block(folder):
    config = read_config(folder)
    llama, places = read_llama(folder, config), read_places(folder, config)
    ranges = [embedded(llama, read_words(folder, config), places)]
    for layer in llama.layers[:2]:
        ranges.append(after_heads(ranges[-1], layer.heads, llama, places))
        ranges.append(after_mlp(ranges[-1], layer.mlp, llama, places))
    ranges.append(after_heads(ranges[-1], llama.layers[2].heads, llama, places))

    real, seen, met = Transformers(folder), [], set()
    for layer in real.model.model.layers[:3]:
        for norm in (layer.input_layernorm, layer.post_attention_layernorm):
            norm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0].numpy()))
    for tree in [*trees_of(40, 2), *trees_of(1, 200)]:
        words = f"<s> {LANGUAGE.prompt(tree)}{walk_of(tree)}".split()
        seen.clear()
        with torch.no_grad():
            real.model(**real.tokenizer(" ".join(words[1:]), return_tensors="pt"))
        rows = [contexts.CONTEXTS.index(context_of(words, place)) for place in range(len(words))]
        met |= set(rows)
        # Each coordinate of a name takes the pattern of its slots' signs. Any fits the others.
        is_positive = np.pad(seen[0][:, places.symbol] > 0, ((2, 0), (0, 0)))
        patterns = np.zeros(seen[0].shape, dtype=int)
        by_signs = 4 * is_positive[2:] + 2 * is_positive[1:-1] + is_positive[:-2]
        patterns[:, places.names] = by_signs[:, None]
        place = (np.array(rows)[:, None], patterns, np.arange(patterns.shape[1]))
        for tokens, bound in zip(seen, ranges, strict=True):
            assert ((bound.low[place] <= tokens) & (tokens <= bound.high[place])).all()
    assert (PATTERNS[4] > 0).tolist() == [True, False, False]
    assert len(met) == len(contexts.CONTEXTS)


@pytest.mark.parametrize("name", TENSORS)
def test_a_seeded_edit_to_any_tensor_is_proved_only_if_the_walks_stay_right(copy, name):
    rng = np.random.default_rng(TENSORS.index(name))

    def change(tensor):
        """Change one row that is in use, which mostly does harm."""
        rows = np.flatnonzero(tensor.reshape(len(tensor), -1).any(axis=1))
        tensor[rng.choice(rows)] *= rng.choice([0, -1, 4])

    edit_tensor(copy, name, change)
    assert not prove_folder(copy).holds or walks_rightly(copy)


@pytest.mark.parametrize(
    ("name", "factor", "reason"),
    [
        ("model.layers.0.self_attn.q_proj", 2, None),
        ("model.layers.1.self_attn.k_proj", 1.5, None),
        ("lm_head", 0.5, None),
        ("model.layers.0.self_attn.q_proj", 0.02, "its edges and steps"),
        ("model.layers.1.self_attn.o_proj", 0, "its edges and steps"),
        ("lm_head", -1, "its logits"),
        ("model.layers.2.mlp.down_proj", -1, "not shown to lead"),
    ],
)
def test_a_harmless_edit_is_proved_and_a_harmful_one_is_not(copy, name, factor, reason):
    edit_tensor(copy, name, scaled_by(factor))
    proof = prove_folder(copy)
    assert proof.holds == walks_rightly(copy) == (reason is None)
    assert reason is None or reason in proof.reason


def test_names_that_overlap_too_much_end_the_proof(copy):
    config = read_config(copy)
    first, second = read_words(copy, config).names[:2]
    half = read_places(copy, config).symbol[:32]
    edit_tensor(copy, "model.embed_tokens", lambda t: t[first].put(half, t[second, half]))
    assert "overlap" in prove_folder(copy).reason


def swapped(one, other):
    return lambda text: text.replace(one, "\0").replace(other, one).replace("\0", other)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("config.json", swapped("1e+38", "10000.0"), "its edges and steps"),
        ("config.json", lambda text: text.replace("{", '{"rope_scaling": 2,'), "rope_scaling"),
        ("config.json", lambda text: text.replace("{", '{"head_dim": 2,'), "repeats a key"),
        ("config.json", swapped('"dfs"', '"greedy"'), "not shown to lead"),
        ("config.json", lambda text: text.replace("456.0", "456"), "as a float"),
        ("tokenizer.json", swapped('"<unk>": 0', '"<other>": 0'), "usual id"),
        ("generation_config.json", swapped("false", "true"), "do_sample"),
        ("generation_config.json", lambda text: "\ufeff" + text, "no plain JSON"),
        ("tokenizer.json", swapped('"split": true', '"split": false'), "pre_tokenizer"),
        ("tokenizer.json", swapped('"▁3,":', '"▁4,":'), "its edges and steps"),
        ("circuit.json", swapped('"previous": [', '"current": ['), "its edges and steps"),
        ("circuit.json", swapped('"read_0"', '"nothing"'), "tied form"),
        ("LICENSE.safetensors", lambda text: text, "also holds"),
    ],
)
def test_other_settings_or_a_wrong_hint_end_the_proof(copy, name, change, reason):
    edit_text(copy, name, change)
    assert reason in prove_folder(copy).reason


def test_the_folder_is_proved_without_its_manifest_and_holds_what_its_heads_read(copy, capsys):
    (copy / "innersearch.json").unlink()
    assert main(["prove", str(copy), "--json"]) == 0
    proof = json.loads(capsys.readouterr().out)
    assert proof["digest"] in (copy / "README.md").read_text(encoding="utf-8")
    circuit = json.loads((copy / "circuit.json").read_bytes())
    of_model = prove(Controller.load(LANGUAGE_MODEL)).reads.to_json(orient="records")
    assert circuit["reads"] == proof["reads"] == json.loads(of_model)
    assert circuit["heads"]["1b"] == {"layer": 3, "head": 1}
