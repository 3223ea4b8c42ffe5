import re
import subprocess
import sys
from functools import partial

import pytest
from support import ROOT, documented_code

import innersearch


@pytest.mark.filterwarnings("ignore:training did not converge")
@pytest.mark.parametrize("page", ["python.md", "inside.md", "policies.md", "tutorial.md"])
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").symlink_to(ROOT / "results")
    blocks = documented_code(page)
    assert any("assert " in block for block in blocks)
    namespace = {"__name__": "__main__"}
    # The tutorial's calls are tried here, and scripts/own_teachers.py measures its full training.
    monkeypatch.setattr(innersearch, "learn", partial(innersearch.learn, steps=4))
    for block in blocks:
        exec(block, namespace)


@pytest.mark.filterwarnings("ignore:training did not converge")
@pytest.mark.stages
def test_the_learning_page_trains_and_tries_to_prove(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(innersearch, "learn", partial(innersearch.learn, steps=4))
    (program,) = documented_code("learning.md")
    namespace = {}
    exec(program, namespace)
    assert not namespace["proof"].holds
    assert innersearch.Controller.load("dfs.safetensors").training.steps == 4


@pytest.mark.filterwarnings("ignore:training did not converge")
@pytest.mark.stages
def test_the_page_on_reward_trains_with_both_worths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    briefly = partial(innersearch.learn_from_reward, steps=2)
    monkeypatch.setattr(innersearch, "learn_from_reward", briefly)
    namespace = {}
    exec("".join(documented_code("reward.md")), namespace)
    assert namespace["contrary"].format.name == "dfs order=0123456789"


def test_the_benchmarks_example_of_judge_runs():
    exec(documented_code("benchmark.md")[0], {})


def test_the_generated_parts_of_the_docs_are_current():
    script = [sys.executable, ROOT / "scripts/update_docs.py", "--check"]
    finished = subprocess.run(script, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize("name", innersearch.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(innersearch, name).__name__.endswith(name)
    assert f"`{name}" in (ROOT / "docs/python.md").read_text()


def test_the_readme_lists_the_whole_manual():
    readme = (ROOT / "README.md").read_text()
    pages = [page.name for page in ROOT.glob("docs/*.md")]
    assert set(re.findall(r"docs/([\w-]+\.md)", readme.partition("## The manual")[2])) == set(pages)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_no_number_on_a_first_page_is_typed_by_hand(page):
    code, link = r"```.*?```|`[^`]*`", r"\]\([^)]*\)"
    generated = r"<!-- generated.*?<!-- end -->|<!--\w+-->.*?<!--/-->"
    names = "Figure 1|ICML 2026"
    text = (ROOT / page).read_text()
    prose = re.sub("|".join([code, link, generated, names]), "", text, flags=re.DOTALL)
    assert re.findall(r".*\d.*", prose) == []


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.is_file(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, anchor)


@pytest.mark.stages  # it downloads a model
def test_a_language_model_is_the_front_end():
    transformers = pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    try:
        transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    except OSError as error:
        pytest.skip(f"distilgpt2 cannot be had: {error}")
    namespace = {}
    for block in documented_code("explore.md"):
        exec(block, namespace)
    assert namespace["greedy_calls"] < namespace["calls"]
