"""The trained language model in the real transformers."""

import json
import shutil

import numpy as np
import pytest
import torch
from support import LANGUAGE_MODEL, proved, recursive_search, worst_first

from innersearch import Controller, learn, prove, random_trees
from innersearch.apps.learn import MAX_HEADS
from innersearch.cli import main
from innersearch.language.llama.runtimes import LLAMA_CPP, LlamaCpp, Transformers
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.network import LanguageConfig, LanguageNetwork
from innersearch.language.words import Language
from innersearch.trees.sampling import renamed
from innersearch.trees.specs import DFS

pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
import transformers

from innersearch.language.llama.compiler import compile_program
from innersearch.language.llama.folder import write_checkpoint
from innersearch.language.llama.precisions import precisions_of
from innersearch.language.proving.folders.proof import prove_folder

pytestmark = pytest.mark.xdist_group("trained llama")

LANGUAGE = Language(nodes=2046, levels=10)
EXAMPLE, WALK = "<top> a 0, a b 3, a c 5, b d 1 <go>", [*"acabdba", "</s>"]
ERROR = ["<error>", "</s>"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama") / "trained"
    program = TrainedProgram(LANGUAGE, Controller.load(LANGUAGE_MODEL).network.final_weights(), DFS)
    write_checkpoint(folder, program, folder / "dfs.gguf")
    return folder


@pytest.fixture(scope="module")
def llama(folder):
    return Transformers(folder)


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


@pytest.mark.parametrize(
    "prompt",
    ["<top> a 0, a b 3, a c 3 <go>", "<top> a 0, a b 10 <go>", "a b 3 <go>", "<top> a 0, a b 1"],
)
def test_a_bad_prompt_gives_the_error_and_ends(llama, prompt):
    assert llama(prompt, 4) == ERROR


@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_a_model_that_is_tested_in_float32_alone_gives_the_error_below_it(folder, precision):
    lower = Transformers(folder, precision)
    assert lower(EXAMPLE, 4) == lower(f"{EXAMPLE} a c", 4) == ERROR
    lower.model.set_attn_implementation("eager")  # whose scores overflow float16 most easily
    assert lower(EXAMPLE, 4) == ERROR


def with_rounded_products(llama):
    """Round each linear map's weights, inputs and outputs to 11 bits, as many GPUs do."""
    for module in llama.model.modules():
        if isinstance(module, torch.nn.Linear):
            module.weight.data = module.weight.data.half().float()
            module.register_forward_pre_hook(lambda _, inputs: inputs[0].half().float())
            module.register_forward_hook(lambda _, __, output: output.half().float())
    return llama


def test_compile_allows_the_precisions_in_which_the_model_walks(tmp_path, capsys):
    flags = ["--weights", str(LANGUAGE_MODEL), "--gguf", str(tmp_path / "dfs.gguf")]
    assert main(["compile", str(tmp_path), *flags]) == 0
    assert "runs in float32, float16" in capsys.readouterr().err
    (tree,) = random_trees(1, 14, children=10, levels=10)
    runtimes = [with_rounded_products(Transformers(tmp_path)), Transformers(tmp_path, "float16")]
    if shutil.which(LLAMA_CPP):
        runtimes.append(LlamaCpp(tmp_path / "dfs.gguf"))
    for llama in runtimes:
        assert llama(LANGUAGE.prompt(tree), 40) == [*walk_of(tree), "</s>"]
        assert llama("<top> a 0, a b 3, a c 3 <go>", 4) == ERROR


def test_a_model_that_is_right_only_in_float32_gets_no_lower_precision():
    weights = Controller.load(LANGUAGE_MODEL).network.final_weights()
    weights["last_up"] *= 2**16  # the same walks, with numbers that float16 cannot hold
    weights["last_end"] *= 2**16
    assert precisions_of(weights, DFS) == ("float32",)


@pytest.mark.skipif(not shutil.which(LLAMA_CPP), reason="llama.cpp is not installed")
def test_llama_cpp_walks_and_refuses(folder):
    model = LlamaCpp(folder / "dfs.gguf")
    assert [model(EXAMPLE, 12), model("<top> a 0, a b 3, a c 3 <go>", 4)] == [WALK, ERROR]
    for cache in ("q4_0", "q8_0"):
        quantised = LlamaCpp(folder / "dfs.gguf", "--cache-type-k", cache)
        assert quantised("<top> a 0, a b 7, a c 1, a d 5, a e 0, a f 6 <go>", 4) == ERROR


@pytest.mark.parametrize(("reward", "levels"), [(9, "7, a c 9"), (12, "0, a c 1")])
def test_prompt_keeps_rewards_that_fit(folder, tmp_path, capsys, reward, levels):
    (tmp_path / "tree.csv").write_text(f"parent,child,reward\na,b,7\na,c,{reward}\n")
    assert main(["prompt", str(tmp_path / "tree.csv"), "--model", str(folder)]) == 0
    assert capsys.readouterr().out == f"<top> a 0, a b {levels} <go>\n"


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
    weights = Controller.load(LANGUAGE_MODEL).network.final_weights()
    for name in ("last_pairs", "last_query", "last_value", "last_ends"):
        weights[name] = np.concatenate([weights[name], 0 * weights[name][:1]])
    weights["last_up"] = np.pad(weights["last_up"], ((0, 0), (0, 1)))
    write_checkpoint(tmp_path / "llama", TrainedProgram(Language(nodes=4, levels=10), weights, DFS))
    assert Transformers(tmp_path / "llama")(EXAMPLE, 12) == WALK
    assert prove_folder(tmp_path / "llama").holds
