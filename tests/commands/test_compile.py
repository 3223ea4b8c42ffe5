"""`innersearch compile` and `innersearch prompt`."""

import json
import stat
import subprocess
import sys
from importlib.util import find_spec

import pytest

from innersearch import solve
from innersearch.cli import main
from innersearch.language.llama import manifest
from innersearch.language.llama.runtimes import Transformers
from innersearch.language.words import Language

needs_extra = pytest.mark.skipif(
    not (find_spec("transformers") and find_spec("gguf")), reason="innersearch[llama] is absent"
)


def compile_small(folder, *flags):
    return main(["compile", str(folder), "--nodes", "8", "--levels", "4", *map(str, flags)])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.stages
@needs_extra
def test_a_second_compile_replaces_the_first_with_the_same_bytes(tmp_path):
    flags = ["--gguf", tmp_path / "model/dfs.gguf"]
    assert compile_small(tmp_path / "model", *flags) == 0
    first = contents(tmp_path)
    assert main(["compile", str(tmp_path / "model"), "--nodes", "3", "--levels", "1"]) == 0
    assert manifest.read(tmp_path / "model")[0] == Language(3, 1)
    assert compile_small(tmp_path / "model", *flags) == 0
    assert contents(tmp_path) == first


@pytest.mark.stages
@needs_extra
@pytest.mark.parametrize("name", ["notes.txt", "README.md"])
def test_a_folder_with_the_users_own_work_is_left_alone(tmp_path, capsys, name):
    compile_small(tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    assert compile_small(tmp_path) == 2
    assert name in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.stages
@needs_extra
def test_a_failure_on_the_way_leaves_no_folder(tmp_path, capsys):
    (tmp_path / "taken.gguf").mkdir()
    assert compile_small(tmp_path / "model", "--gguf", tmp_path / "taken.gguf") == 2
    assert "it is a folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken.gguf"]


# It stops with its draft almost whole, and goes on once its standard input ends.
PAUSING_COMPILE = """
import sys
from innersearch.cli import main
from innersearch.language.llama import manifest

def pause_and_write(*arguments, write=manifest.write):
    print("paused", flush=True)
    sys.stdin.read()
    write(*arguments)

manifest.write = pause_and_write
sys.exit(main(["compile", sys.argv[1], "--nodes", "3", "--levels", "1"]))
"""


@needs_extra
@pytest.mark.stages
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_compile_spares_a_live_draft_and_removes_a_dead_one(tmp_path, is_killed):
    command = [sys.executable, "-c", PAUSING_COMPILE, tmp_path / "model"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"paused\n"
        if is_killed:
            other.terminate()
            other.wait()
        assert compile_small(tmp_path / "model") == 0
    assert is_killed or other.returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert manifest.read(tmp_path / "model").language.nodes == (8 if is_killed else 3)
    assert manifest.foreign_files(tmp_path / "model") == []


@pytest.mark.stages
@needs_extra
def test_symlinks_stay_and_their_targets_are_written(tmp_path):
    (tmp_path / "link").symlink_to("model")
    (tmp_path / "link.gguf").symlink_to("model/dfs.gguf")
    for _ in ("new", "replaced"):
        assert compile_small(tmp_path / "link", "--gguf", tmp_path / "link.gguf") == 0
        assert (tmp_path / "link").is_symlink()
        assert (tmp_path / "link.gguf").read_bytes().startswith(b"GGUF")
        assert "dfs.gguf" in manifest.read(tmp_path / "model").files


@pytest.mark.stages
@needs_extra
def test_a_new_folder_gets_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    (tmp_path / "usual").mkdir()
    flags = ["--gguf", tmp_path / "dfs.gguf"]
    assert compile_small(tmp_path / "model", *flags) == 0
    assert (tmp_path / "model").stat().st_mode == (tmp_path / "usual").stat().st_mode
    modes = {"model": 0o750, "model/model.safetensors": 0o600, "dfs.gguf": 0o640}
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    assert compile_small(tmp_path / "model", *flags) == 0
    assert {name: stat.S_IMODE((tmp_path / name).stat().st_mode) for name in modes} == modes


@pytest.mark.parametrize(
    "flags", [["--nodes", "0"], ["--nodes", "100000"], ["--levels", "0"], ["--levels", "1000"]]
)
def test_a_size_that_may_not_be_exact_is_refused(tmp_path, capsys, flags):
    assert main(["compile", str(tmp_path / "model"), *flags]) == 2
    assert f"{flags[0]} must lie between" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.stages
def test_without_the_extra_one_line_says_what_to_install(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert compile_small(tmp_path / "model") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "innersearch[llama]" in line


def prompt(tmp_path, rows, *flags):
    (tmp_path / "tree.csv").write_text("parent,child,reward\n" + rows, encoding="utf-8")
    return main(["prompt", str(tmp_path / "tree.csv"), "--model", str(tmp_path / "model"), *flags])


@pytest.mark.stages
@needs_extra
def test_ties_real_rewards_and_odd_names_walk_as_in_solve(tmp_path, capsys):
    compile_small(tmp_path / "model")
    rows = "top,<go>,0.5\ntop,two words,\ntop,木,0.5\ntop,a,1e9\n木,b,-3\n木,0,-2.5\n"
    assert prompt(tmp_path, rows, "--json") == 0
    answer = json.loads(capsys.readouterr().out)
    *walk, end = Transformers(tmp_path / "model")(answer["prompt"], 20)
    assert [answer["names"][word] for word in walk] == solve(tmp_path / "tree.csv").walk
    assert end == "</s>"


@pytest.fixture
def small_model(tmp_path):
    (tmp_path / "model").mkdir()
    manifest.write(tmp_path / "model", Language(nodes=5, levels=2), search=None)


@pytest.mark.stages
@pytest.mark.usefixtures("small_model")
def test_names_that_the_model_knows_are_kept(tmp_path, capsys):
    assert prompt(tmp_path, "e,b,3\ne,a,5\nb,d,1\n") == 0
    assert capsys.readouterr().out == "<top> e 0, e b 0, e a 1, b d 0 <go>\n"


@pytest.mark.usefixtures("small_model")
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("r,x,1\nr,y,2\nr,z,3\n", "'r' has 3 children, and the model can rank 2"),
        ("".join(f"{i},{i + 1},0\n" for i in range(5)), "compile one with --nodes 6"),
    ],
)
def test_a_tree_that_does_not_fit_is_refused(tmp_path, capsys, rows, cause):
    assert prompt(tmp_path, rows) == 2
    output = capsys.readouterr()
    assert cause in output.err
    assert not output.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "innersearch compile"), ("[", "cannot be read"), ('{"format_version": 2}', "later")],
)
def test_a_folder_that_is_no_compiled_model_is_refused(tmp_path, capsys, text, cause):
    (tmp_path / "model").mkdir()
    if text:
        (tmp_path / "model/innersearch.json").write_text(text)
    assert prompt(tmp_path, "a,b,1\n") == 2
    assert cause in capsys.readouterr().err


@pytest.mark.stages
@needs_extra
def test_the_cards_example_fits_the_model(tmp_path):
    compile_small(tmp_path / "model")
    card = (tmp_path / "model/README.md").read_text(encoding="utf-8")
    question, answer = next(line for line in card.splitlines() if "→" in line).split("→")
    assert Transformers(tmp_path / "model")(question, 20) == answer.split()
