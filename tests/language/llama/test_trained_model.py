"""The trained language model in the real transformers, and the proof of its folder."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from support import LANGUAGE_MODEL, proved, recursive_search, worst_first

from innersearch import Controller, learn, prove, random_trees
from innersearch.apps.learn import MAX_HEADS
from innersearch.cli import main
from innersearch.language.format import LEVEL_CODE
from innersearch.language.llama.compiler import compile_program
from innersearch.language.llama.runtimes import LLAMA_CPP, LlamaCpp, Transformers
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.network import LanguageConfig, LanguageNetwork
from innersearch.language.words import Language
from innersearch.trees.sampling import renamed
from innersearch.trees.specs import DFS

transformers = pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
pytestmark = pytest.mark.xdist_group("trained llama")

LANGUAGE = Language(nodes=2046, levels=10)
EXAMPLE, WALK = "<top> a 0, a b 3, a c 5, b d 1 <go>", [*"acabdba", "</s>"]
ERROR = ["<error>", "</s>"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama") / "trained"
    flags = ["--weights", str(LANGUAGE_MODEL), "--gguf", str(folder / "dfs.gguf")]
    assert main(["compile", str(folder), *flags]) == 0
    return folder


@pytest.fixture(scope="module")
def llama(folder):
    return Transformers(folder)


@pytest.fixture
def copy(folder, tmp_path):
    """Its files are links, so an edit replaces one."""
    for path in folder.iterdir():
        (tmp_path / path.name).symlink_to(path)
    return tmp_path


def walk_of(tree):
    return [LANGUAGE.names[node - 1] for node in recursive_search(tree)]


def with_walk(llama, tree):
    return llama.tokenizer(" ".join([LANGUAGE.prompt(tree), *walk_of(tree)]), return_tensors="pt")


@pytest.mark.quick
def test_generate_gives_the_walk_and_stops(llama):
    rng = np.random.default_rng(0)
    for nodes in (1, 2, 5, 14):
        tree = renamed(random_trees(1, nodes, children=10, levels=10, seed=rng)[0], 2046, rng)
        assert llama(LANGUAGE.prompt(tree), 40) == [*walk_of(tree), "</s>"]


def test_compiling_changes_nothing_that_the_layers_compute(llama):
    model, (tree,) = Controller.load(LANGUAGE_MODEL), random_trees(1, 30, children=10, levels=10)
    tokens, first = model.format.teacher_forced(tree, model.dictionary)
    compact = model.network.every_step(torch.tensor(tokens)[None], first)[0]
    x = TrainedProgram(LANGUAGE, model.network.final_weights(), DFS).layout
    with torch.no_grad():
        last = llama.model.model(**with_walk(llama, tree)).last_hidden_state[0, -len(compact) :]
    wanted = model.format.layout.current.read(compact)
    torch.testing.assert_close(x.written.read(last), wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.stages
def test_the_front_layers_keep_their_error_bound_at_the_longest_context(folder):
    """The proof allows 2^-16 in each register that the search reads."""
    front = transformers.AutoModel.from_pretrained(folder, num_hidden_layers=2)
    front.norm = torch.nn.Identity()
    model, tokenizer = Controller.load(LANGUAGE_MODEL), Transformers(folder).tokenizer
    (tree,) = random_trees(1, 2046, children=10, levels=10, seed=1)
    walk = model.run(tree).walk
    text = " ".join([LANGUAGE.prompt(tree), *(LANGUAGE.names[node - 1] for node in walk)])
    with torch.no_grad():
        found = front(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].numpy()
    assert len(found) == LANGUAGE.context - 1

    program, symbols = (
        TrainedProgram(LANGUAGE, model.network.final_weights(), DFS),
        model.dictionary,
    )
    x, edges, steps = program.layout, slice(3, 3 * 2046 + 1, 3), slice(3 * 2046 + 1, None)
    wanted = x.tokens(len(found))
    wanted[edges] = x.tokens(
        2046,
        parent=symbols[tree.parents],
        child=symbols[tree.nodes],
        code=LEVEL_CODE[tree.rewards.astype(int)],
    )
    wanted[steps] = x.tokens(
        len(walk) + 1,
        previous=symbols[[0, 0, *walk[:-1]]],
        current=symbols[[0, *walk]],
        scalars=np.eye(x.scalars.width)[0],
    )
    for name in ("parent", "child", "code", "previous", "current", "scalars", "written", "read_0"):
        assert np.linalg.norm(x[name].read(found - wanted), axis=1).max() < 2**-16, name
    for name, most in (("previous", 2**-22), ("current", 2**-22), ("scalars", 2**-100)):
        assert np.linalg.norm(x[name].read(found[: steps.start]), axis=1).max() < most, name
    assert np.abs(x.is_faulty.read(found)).max() < 2**-7


@pytest.mark.parametrize(
    "prompt",
    ["<top> a 0, a b 3, a c 3 <go>", "<top> a 0, a b 10 <go>", "a b 3 <go>", "<top> a 0, a b 1"],
)
def test_a_bad_prompt_gives_the_error_and_ends(llama, prompt):
    assert llama(prompt, 4) == ERROR


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_a_lower_precision_gives_the_error(folder, precision):
    lower = Transformers(folder, precision)
    assert lower(EXAMPLE, 4) == lower(f"{EXAMPLE} a c", 4) == ERROR
    lower.model.set_attn_implementation("eager")  # whose scores overflow float16 most easily
    assert lower(EXAMPLE, 4) == ERROR


@pytest.mark.skipif(not shutil.which(LLAMA_CPP), reason="llama.cpp is not installed")
def test_llama_cpp_walks_and_refuses(folder):
    model = LlamaCpp(folder / "dfs.gguf")
    assert [model(EXAMPLE, 12), model("<top> a 0, a b 3, a c 3 <go>", 4)] == [WALK, ERROR]


@pytest.mark.parametrize(("reward", "levels"), [(9, "7, a c 9"), (12, "0, a c 1")])
def test_prompt_keeps_rewards_that_fit(folder, tmp_path, capsys, reward, levels):
    (tmp_path / "tree.csv").write_text(f"parent,child,reward\na,b,7\na,c,{reward}\n")
    assert main(["prompt", str(tmp_path / "tree.csv"), "--model", str(folder)]) == 0
    assert capsys.readouterr().out == f"<top> a 0, a b {levels} <go>\n"


def test_the_folder_is_proved_without_its_manifest_and_its_card_says_so(copy, capsys):
    (copy / "innersearch.json").unlink()
    assert main(["prove", str(copy), "--json"]) == 0
    digest = json.loads(capsys.readouterr().out)["digest"]
    assert digest == prove(Controller.load(LANGUAGE_MODEL)).digest
    assert digest in (copy / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "model.embed_tokens",
        "model.layers.0.mlp.gate_proj",
        "model.layers.2.input_layernorm",
        "model.layers.3.self_attn.q_proj",
        "model.layers.3.mlp.up_proj",
    ],
)
def test_one_edited_number_ends_the_proof(copy, capsys, name):
    tensors = safetensors.numpy.load_file(copy / "model.safetensors")
    tensor = tensors[f"{name}.weight"]
    tensor.flat[np.flatnonzero(tensor)[0]] *= 1.001
    (copy / "model.safetensors").unlink()
    safetensors.numpy.save_file(tensors, copy / "model.safetensors")
    assert main(["prove", str(copy)]) == 1
    assert "is not what its trained matrices compile to" in capsys.readouterr().err


def test_an_edit_that_leaves_a_tied_model_is_judged_on_its_numbers(copy, capsys):
    tensors = safetensors.numpy.load_file(copy / "model.safetensors")
    tensors["model.layers.2.mlp.down_proj.weight"] *= -1
    (copy / "model.safetensors").unlink()
    safetensors.numpy.save_file(tensors, copy / "model.safetensors")
    assert main(["prove", str(copy)]) == 1
    assert "not shown to lead" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("config.json", lambda text: text.replace("1e+38", "10000.0")),
        ("generation_config.json", lambda text: text.replace("false", "true")),
        ("generation_config.json", lambda text: "\ufeff" + text),  # transformers then ignores it
        ("LICENSE.safetensors", lambda text: text),
    ],
)
def test_other_settings_end_the_proof(copy, capsys, name, change):
    text = (copy / name).read_text() if (copy / name).exists() else ""
    (copy / name).unlink(missing_ok=True)
    (copy / name).write_text(change(text), encoding="utf-8")
    assert main(["prove", str(copy)]) == 1
    assert name in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--weights", str(proved("dfs"))], "this needs a language model"),
        (["--weights", str(LANGUAGE_MODEL), "--levels", "12"], "exactly 10 levels"),
        (["--weights", str(LANGUAGE_MODEL), "--nodes", "3000"], "at most 2,046 names"),
    ],
)
def test_compile_refuses_what_does_not_fit(tmp_path, capsys, flags, cause):
    assert main(["compile", str(tmp_path / "new"), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


@pytest.mark.stages
def test_the_folder_of_a_users_teacher_gets_one_sentence_and_no_theorem(tmp_path, capsys):
    with pytest.warns(UserWarning, match="validation"):
        model = learn(worst_first, causal=True, steps=4)
    model.save(tmp_path / "weights")
    assert main(["compile", str(tmp_path / "llama"), "--weights", str(tmp_path / "weights")]) == 0
    capsys.readouterr()

    assert main(["prove", str(tmp_path / "llama")]) == 1
    output = capsys.readouterr()
    assert output.out == "Not proved.\n"
    assert output.err.count(".") == 1
    assert "only a Search" in output.err
    assert main(["prove", str(tmp_path / "llama"), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["statement"] == "Not proved."
    assert prove(model).statement == "Not proved."


@pytest.mark.stages
@pytest.mark.parametrize("heads", range(1, MAX_HEADS + 1))
def test_transformers_accepts_every_number_of_heads(heads):
    weights = LanguageNetwork(LanguageConfig(heads, first_heads=4)).final_weights()
    compiled = compile_program(TrainedProgram(Language(nodes=4, levels=10), weights, DFS))
    with torch.device("meta"):
        stock = transformers.LlamaForCausalLM(transformers.LlamaConfig(**compiled.config))
    shapes = {name: tuple(tensor.shape) for name, tensor in stock.state_dict().items()}
    assert shapes == {name: tensor.shape for name, tensor in compiled.tensors.items()}


@pytest.mark.stages
def test_a_model_with_seven_heads_loads_walks_and_is_proved(tmp_path):
    from innersearch.language.llama.folder import (  # it needs the extra
        prove_folder,
        write_checkpoint,
    )

    weights = Controller.load(LANGUAGE_MODEL).network.final_weights()
    for name in ("last_pairs", "last_query", "last_value", "last_ends"):
        weights[name] = np.concatenate([weights[name], 0 * weights[name][:1]])
    weights["last_up"] = np.pad(weights["last_up"], ((0, 0), (0, 1)))
    write_checkpoint(tmp_path / "llama", TrainedProgram(Language(nodes=4, levels=10), weights, DFS))
    assert Transformers(tmp_path / "llama")(EXAMPLE, 12) == WALK
    assert prove_folder(tmp_path / "llama").holds
